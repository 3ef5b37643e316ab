"""Asks the model for the questions that a report should answer."""

import time
from dataclasses import dataclass

from langchain_core.messages import HumanMessage
from langgraph.runtime import Runtime

from config.messages import translate
from graph.answer import Step
from graph.context import prompts
from graph.context.history import History
from graph.context.prompt_builder import PromptBuilder
from graph.model.client import ModelClient
from graph.model.errors import ModelError
from graph.model.replies import tidy
from graph.nodes.agent import outage
from graph.report import parts_in, topic_of
from graph.state import State, Update, Watcher, question_of
from tools.sql.errors import DatabaseUnavailable, QueryFailed


@dataclass(frozen=True)
class PlanReport:
    prompt_builder: PromptBuilder
    model: ModelClient

    async def __call__(self, state: State, runtime: Runtime[Watcher]) -> Update:
        started = time.monotonic()
        history, question = History.read(state["history"]), question_of(state)
        if not (topic := topic_of(question.text)):
            step = Step(node="plan", state="respond", failed=True)
            return await runtime.context.saw(step) | {
                "error": translate(
                    history.language, "Name the report's topic, as in `report: sales this year`."
                )
            }
        asked, budget = state["messages"][0], self.prompt_builder.budget
        turn = [HumanMessage(f"{asked.text}\n\n{prompts.PLAN}")]
        try:
            brief = await self.prompt_builder.brief(question.thread_id, history, asked, budget)
            reply = await self.model.reply(prompts.assemble(brief, history, turn, budget), [])
        except (ModelError, DatabaseUnavailable, QueryFailed) as error:
            why = outage(error, history.language)
            step = Step(node="plan", state="respond", preview=why, failed=True)
            return await runtime.context.saw(step) | {"error": why}
        parts = parts_in(str(tidy(reply.message, {}).text)) or [topic]
        step = Step(
            node="plan",
            state="analyzing",
            seconds=time.monotonic() - started,
            tokens_in=reply.tokens_in,
            tokens_out=reply.tokens_out,
            preview="\n".join(parts),
        )
        return await runtime.context.saw(step) | {"parts": parts}
