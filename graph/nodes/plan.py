"""Asks the model for the questions that a report should answer."""

import time
from dataclasses import dataclass

from langchain_core.messages import HumanMessage
from langgraph.runtime import Runtime

from config.messages import translate
from graph.answer import Step
from graph.context import prompts
from graph.context.prompt_builder import PromptBuilder
from graph.control.report import Report
from graph.control.tool import completed_control_call
from graph.model.client import ModelClient
from graph.model.errors import ModelError
from graph.model.replies import tidy
from graph.nodes.agent import failure_text
from graph.report import parts_in, topic_of
from graph.state import State, TurnContext, Update
from tools.sql.errors import DatabaseUnavailable, QueryFailed


@dataclass(frozen=True)
class PlanReport:
    """The `plan` node. If the model lists no questions, the topic is the only one."""

    prompt_builder: PromptBuilder
    model: ModelClient

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        started = time.monotonic()
        history, question = state["history"], state["question"]
        if Report.name in self.prompt_builder.rights.disabled_tools:
            step = Step(node="plan", state="respond", failed=True)
            why = translate(history.language, "Reports are turned off here.")
            return await runtime.context.record(step, error=why)
        call = completed_control_call(state)
        if not (topic := call["args"]["topic"] if call else topic_of(question.text)):
            step = Step(node="plan", state="respond", failed=True)
            why = translate(
                history.language, "Name the report's topic, as in `report: sales this year`."
            )
            return await runtime.context.record(step, error=why)
        asked, budget = state["messages"][0], self.prompt_builder.budget
        named = f"\n\nThe report's topic: {topic}" if call else ""
        turn = [HumanMessage(f"{asked.text}{named}\n\n{prompts.PLAN}")]
        try:
            background = await runtime.context.background(state, self.prompt_builder)
            prefix = await self.prompt_builder.prefix(background, history, asked, budget)
            reply = await self.model.reply(prompts.assemble(prefix, history, turn, budget), [])
        except (ModelError, DatabaseUnavailable, QueryFailed) as error:
            why = failure_text(error, history.language)
            step = Step(node="plan", state="respond", preview=why, failed=True)
            return await runtime.context.record(step, error=why)
        parts = parts_in(str(tidy(reply.message, {}).text)) or [topic]
        step = Step(
            node="plan",
            state="analyzing",
            seconds=time.monotonic() - started,
            tokens_in=reply.tokens_in,
            tokens_out=reply.tokens_out,
            tokens_cached=reply.tokens_cached,
            model=reply.model,
            preview="\n".join(parts),
        )
        return await runtime.context.record(step, parts=parts)
