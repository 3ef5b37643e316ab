"""Asks the model what to do next: call tools, or answer."""

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.runtime import Runtime

from config.messages import Language, Message, translate
from graph.answer import Step
from graph.context import prompts
from graph.context.history import History, tokens, tokens_of
from graph.context.prompt_builder import PromptBuilder
from graph.context.result_names import result_names, with_result_names
from graph.control.tool import CONTROL_KEY, ControlTool, control_call
from graph.model.client import ModelClient, ModelReply
from graph.model.errors import ContextTooLong, ModelError
from graph.model.replies import tidy
from graph.model.written_calls import looks_like_a_call, written_sql
from graph.phases import Phase
from graph.state import State, TurnContext, Update, model_calls
from tools.registry import SQL_TOOL
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_MOST_RETRY_PROMPTS = 2
_TURN_SHARE = 0.2  # of the budget, left free so that a usual turn does not push out history
_OVERFLOW_TRIES = 5

_STEP_LIMIT = Message(
    "I stopped after {steps} steps without reaching an answer. Try a narrower question."
)
_NO_REPLY = Message("The model gave no usable answer. Please ask again, perhaps in other words.")
_CUT_OFF = Message("(The model's reply was cut off at its length limit.)")


def failure_text(error: Exception, language: Language) -> str:
    """Why the model could not be asked."""
    if isinstance(error, ModelError):
        return error.phrase(language)
    return translate(language, "{reason}", reason=error)


@dataclass(frozen=True)
class AskModel:
    """The `agent` node. It asks again after an unusable reply, and enforces the step limit."""

    prompt_builder: PromptBuilder
    model: ModelClient
    max_steps: int
    control: Mapping[str, ControlTool[Any]]  # by name
    may_pause: bool = True  # false in a part of a report

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        started = time.monotonic()
        history = state["history"]
        language = history.language
        try:
            reply, kept = await self._ask(state, history, runtime.context)
        except (ModelError, DatabaseUnavailable, QueryFailed) as error:
            why = failure_text(error, language)
        else:
            phase, changes = self._decide(state, reply.message, language)
            step = Step(
                node="agent",
                state=phase,
                seconds=time.monotonic() - started,
                tokens_in=reply.tokens_in,
                tokens_out=reply.tokens_out,
                tokens_cached=reply.tokens_cached,
                model=reply.model,
                preview=changes.get("nudge"),
            )
            trimmed = {} if kept is history else {"history": kept}
            return await runtime.context.record(step, nudge=None) | trimmed | changes
        seconds = time.monotonic() - started
        step = Step(node="agent", state="respond", seconds=seconds, preview=why, failed=True)
        return await runtime.context.record(step, error=why)

    async def _ask(
        self, state: State, history: History, context: TurnContext
    ) -> tuple[ModelReply, History]:
        profile = self.prompt_builder.model_profile
        extra = [
            tool.definition
            for tool in (() if profile.brief else self.control.values())
            if not tool.why_unusable(state["question"], context)
        ]
        may_ask = self.may_pause and state["question"].attended
        mounted = (tool for tool in self.prompt_builder.mounted if may_ask or tool.read_only)
        extra[:0] = await asyncio.gather(*(tool.definition() for tool in mounted))
        budget = self.prompt_builder.budget - (tokens(json.dumps(extra)) if extra else 0)
        background = await context.background(state, self.prompt_builder)
        turn = list(state["messages"])
        prefix = await self.prompt_builder.prefix(background, history, turn[0], budget)
        trimmed = history.trimmed(int(budget * (1 - _TURN_SHARE)) - prefix.tokens)
        if trimmed is not history and any(prefix.added):  # some may have gone with their turns
            # If the latest query has gone too, only a new pick keeps its tables for a follow-up.
            has_query = any(past.sources for past in trimmed.turns)
            basis = trimmed if has_query else history.model_copy(update={"subject": None})
            prefix = await self.prompt_builder.prefix(background, basis, turn[0], budget)
        history = trimmed
        if prefix.subject != history.subject:
            history = history.model_copy(update={"subject": prefix.subject})
        if retry_prompt := state["nudge"]:
            turn.append(HumanMessage(retry_prompt))
        can_name_source = (
            SQL_TOOL in self.prompt_builder.parameters and not profile.writes_sql_as_text
        )
        names = result_names(history, turn) if can_name_source else {}
        for _ in range(_OVERFLOW_TRIES):
            messages = with_result_names(prompts.assemble(prefix, history, turn, budget), names)
            try:
                return await self.model.reply(messages, [*prefix.tools, *extra]), history
            except ContextTooLong:
                budget = min(budget, tokens_of(messages)) * 3 // 5
                prefix = await self.prompt_builder.prefix(background, history, turn[0], budget)
        raise ContextTooLong

    def _decide(self, state: State, reply: AIMessage, language: Language) -> tuple[Phase, Update]:
        calls = model_calls(state)
        last = len(calls) + 1 >= self.max_steps
        parameters = self.prompt_builder.parameters | {
            name: list(tool.arguments.model_fields) for name, tool in self.control.items()
        }
        message = tidy(reply, parameters)
        cut_off = reply.response_metadata.get("finish_reason") == "length"
        if not cut_off and (sql := self._sql_to_run(state, message)):
            call = {"name": SQL_TOOL, "args": {"query": sql}, "id": None}
            message = tidy(
                message.model_copy(update={"content": "", "tool_calls": [call]}), parameters
            )
        text = str(message.text)

        if message.tool_calls:
            self._mark_control_call(message)
            if last and not self._ends_turn(state, message):
                return "respond", {"error": _STEP_LIMIT(language, steps=self.max_steps)}
            return "tool_call", {"messages": [message]}
        if not text or looks_like_a_call(text, parameters):
            if last or sum(step.state == "analyzing" for step in calls) >= _MOST_RETRY_PROMPTS:
                return "respond", {"error": _NO_REPLY(language)}
            return "analyzing", {"nudge": prompts.CALL_AS_TEXT if text else prompts.EMPTY_REPLY}
        if cut_off:
            message.content = f"{text}\n\n{_CUT_OFF(language)}"
        return "respond", {"messages": [message]}

    def _mark_control_call(self, message: AIMessage) -> None:
        """Notes which call goes to a control tool's node. Several in one reply are all refused."""
        faults = message.additional_kwargs.get("faults", {})
        ids = [call["id"] for call in message.tool_calls if call["name"] in self.control]
        if len(ids) > 1:
            why = f"Not run: a reply may make only one call among {', '.join(self.control)}."
            message.additional_kwargs["faults"] = faults | dict.fromkeys(ids, why)
        elif ids and ids[0] not in faults:
            message.additional_kwargs[CONTROL_KEY] = ids[0]

    def _ends_turn(self, state: State, message: AIMessage) -> bool:
        """Whether the reply needs no further model call, so that the last step may make it."""
        call = control_call(message)
        in_time = len(model_calls(state)) < self.max_steps
        return bool(call and in_time and self.control[call["name"]].next_node != "plan")

    def _sql_to_run(self, state: State, message: AIMessage) -> str | None:
        """The query that a model wrote as its answer instead of calling the tool, if any."""
        if not self.prompt_builder.model_profile.writes_sql_as_text:
            return None
        if message.tool_calls or SQL_TOOL not in self.prompt_builder.parameters:
            return None
        text = str(message.text)
        if not (sql := written_sql(text)):
            return None
        # After a result, words with a query in them are an answer, and so is a query that has run.
        done = [step.input for step in state["steps"] if step.outcome == "ok"]
        if done and (sql in done or not text.startswith(("```", sql))):
            return None
        return sql
