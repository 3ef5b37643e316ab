"""Asks the model what to do next: call tools, or answer."""

import re
import time
from dataclasses import dataclass

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.runtime import Runtime

from config.messages import Message, translate
from graph.answer import Step
from graph.context import prompts
from graph.context.history import History, tokens_of
from graph.context.prompt_builder import PromptBuilder
from graph.language import Language
from graph.model.client import ModelClient, ModelReply
from graph.model.errors import ContextTooLong, ModelError
from graph.model.replies import tidy
from graph.model.written_calls import looks_like_a_call, written_sql
from graph.phases import Phase
from graph.state import State, Update, Watcher, question_of, steps_of
from tools.registry import SQL_TOOL
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_MOST_NUDGES = 2
_TURN_SHARE = 0.2  # of the budget, left free so that a usual turn does not push out history
_OVERFLOW_TRIES = 5
_ASKS_FOR_SQL = re.compile(r"sql|(?:the|a|what|which|that|your) query|语句", re.IGNORECASE)

_STEP_LIMIT = Message(
    "I stopped after {steps} steps without reaching an answer. Try a narrower question."
)
_NO_REPLY = Message("The model gave no usable answer. Please ask again, perhaps in other words.")
_CUT_OFF = Message("(The model's reply was cut off at its length limit.)")


def outage(error: Exception, language: Language) -> str:
    """Why the model could not be asked."""
    if isinstance(error, ModelError):
        return error.phrase(language)
    return translate(language, "{reason}", reason=error)


@dataclass(frozen=True)
class AskModel:
    prompt_builder: PromptBuilder
    model: ModelClient
    max_steps: int

    async def __call__(self, state: State, runtime: Runtime[Watcher]) -> Update:
        started = time.monotonic()
        history = History.read(state["history"])
        language = history.language
        try:
            reply, kept = await self._ask(state, history)
        except (ModelError, DatabaseUnavailable, QueryFailed) as error:
            why = outage(error, language)
        else:
            phase, changes = self._decide(state, reply.message, language)
            step = Step(
                node="agent",
                state=phase,
                seconds=time.monotonic() - started,
                tokens_in=reply.tokens_in,
                tokens_out=reply.tokens_out,
                preview=changes.get("nudge"),
            )
            trimmed = {} if kept is history else {"history": kept.dump()}
            return await runtime.context.saw(step) | {"nudge": None} | trimmed | changes
        seconds = time.monotonic() - started
        step = Step(node="agent", state="respond", seconds=seconds, preview=why, failed=True)
        return await runtime.context.saw(step) | {"error": why}

    async def _ask(self, state: State, history: History) -> tuple[ModelReply, History]:
        budget = self.prompt_builder.budget
        thread_id, turn = question_of(state).thread_id, list(state["messages"])
        brief = await self.prompt_builder.brief(thread_id, history, turn[0], budget)
        trimmed = history.trimmed(int(budget * (1 - _TURN_SHARE)) - brief.tokens)
        if trimmed is not history and any(brief.added):  # some may have gone with their turns
            # If the latest query has gone too, only a new pick keeps its tables for a follow-up.
            has_query = any(past.sources for past in trimmed.turns)
            basis = trimmed if has_query else history.model_copy(update={"subject": None})
            brief = await self.prompt_builder.brief(thread_id, basis, turn[0], budget)
        history = trimmed
        if brief.subject != history.subject:
            history = history.model_copy(update={"subject": brief.subject})
        if nudge := state["nudge"]:
            turn.append(HumanMessage(nudge))
        for _ in range(_OVERFLOW_TRIES):
            messages = prompts.assemble(brief, history, turn, budget)
            try:
                return await self.model.reply(messages, brief.tools), history
            except ContextTooLong:
                budget = min(budget, tokens_of(messages)) * 3 // 5
                brief = await self.prompt_builder.brief(thread_id, history, turn[0], budget)
        raise ContextTooLong

    def _decide(self, state: State, reply: AIMessage, language: Language) -> tuple[Phase, Update]:
        calls = [step for step in steps_of(state) if step.node == "agent" and not step.part]
        last = len(calls) + 1 >= self.max_steps
        parameters = self.prompt_builder.parameters
        message = tidy(reply, parameters)
        cut_off = reply.response_metadata.get("finish_reason") == "length"
        if not cut_off and (sql := self._sql_to_run(state, message)):
            call = {"name": SQL_TOOL, "args": {"query": sql}, "id": None}
            message = tidy(
                message.model_copy(update={"content": "", "tool_calls": [call]}), parameters
            )
        text = str(message.text)

        if message.tool_calls:
            if last:
                return "respond", {"error": _STEP_LIMIT(language, steps=self.max_steps)}
            return "tool_call", {"messages": [message]}
        if not text or looks_like_a_call(text, parameters):
            if last or sum(step.state == "analyzing" for step in calls) >= _MOST_NUDGES:
                return "respond", {"error": _NO_REPLY(language)}
            return "analyzing", {"nudge": prompts.CALL_AS_TEXT if text else prompts.EMPTY_REPLY}
        if cut_off:
            message.content = f"{text}\n\n{_CUT_OFF(language)}"
        return "respond", {"messages": [message]}

    def _sql_to_run(self, state: State, message: AIMessage) -> str | None:
        """A query written as the answer, by a model that was not asked for SQL."""
        if message.tool_calls or SQL_TOOL not in self.prompt_builder.parameters:
            return None
        text = str(message.text)
        if _ASKS_FOR_SQL.search(question_of(state).text) or not (sql := written_sql(text)):
            return None
        # After a result, words with a query in them are an answer, and so is a query that has run.
        done = [step.input for step in steps_of(state) if step.outcome == "ok"]
        if done and (sql in done or not text.startswith(("```", sql))):
            return None
        return sql
