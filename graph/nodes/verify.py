"""Traces each number in the model's answer to the thread's rows, with no model call."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.answer import Step
from graph.context import prompts
from graph.context.history import Entry, History
from graph.context.prompt_builder import PromptBuilder
from graph.grounding.citations import cited_in
from graph.grounding.links import may_have_links
from graph.grounding.numbers.check import NumberEvidence, Untraced, marked, untraced
from graph.state import Marked, State, TurnContext
from tools.results import QueryResult, ResultStore
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.result_text import MAX_ROWS
from tools.sql.schema.facts import without_rough_figures

_MOST_EARLIER_RESULTS = 8  # read in full; older ones count as the model saw them
_SQL_LINE = re.compile("^Ran: .*", re.MULTILINE)


@dataclass(frozen=True)
class Verify:
    """The `verify` node. It asks the model once to correct untraced numbers, then marks them."""

    prompt_builder: PromptBuilder
    results: ResultStore
    max_steps: int

    async def __call__(
        self, state: State, runtime: Runtime[TurnContext]
    ) -> Command[Literal["agent", "respond"]]:
        started = time.monotonic()
        history = state["history"]
        draft = str(state["messages"][-1].text)
        schema = await self._schema(state, history) if may_have_links(draft) else ""
        text, sources = cited_in(draft, state, history, schema)
        found = await self._untraced(text, state, history)
        numbers = list(dict.fromkeys(each.written for each in found))
        calls = sum(step.node == "agent" and not step.part for step in state["steps"])
        again = bool(found) and not state["marked"] and calls < self.max_steps
        step = Step(
            node="verify",
            state="analyzing" if again else "respond",
            seconds=time.monotonic() - started,
            preview=f"Not traced: {', '.join(numbers)}" if found else None,
        )
        text = marked(text, found, history.language)
        checked = Marked(text=text, numbers=numbers, sources=list(sources))
        update = await runtime.context.record(step, marked=checked)
        if again:
            of_a_part = any((step.rows or 0) > MAX_ROWS for step in state["steps"])
            correction = prompts.correction(found, of_a_part)
            note = HumanMessage(correction, additional_kwargs={"correction": True})
            return Command(goto="agent", update=update | {"messages": [note]})
        return Command(goto="respond", update=update)

    async def _untraced(self, text: str, state: State, history: History) -> list[Untraced]:
        if not any(character.isdigit() for character in text):
            return []
        # Neither the model's own words nor our correction of them count as evidence.
        turn = [
            Entry.of(message)
            for message in state["messages"]
            if not isinstance(message, AIMessage) and "correction" not in message.additional_kwargs
        ]
        fresh = sum(bool(entry.evidence and entry.evidence.result_id) for entry in turn)
        results, texts = await self._read(turn, fresh)
        # Most answers rest on their own turn, so the rest is read only when that falls short.
        if not await self._check(text, results, texts, fresh):
            return []
        earlier = [e for past in history.turns for e in past.entries if e.role != "assistant"]
        older, said = await self._read(earlier, fresh + _MOST_EARLIER_RESULTS - len(results))
        known = [_SQL_LINE.sub("", summary) for summary in history.summaries]
        schema = without_rough_figures(await self._schema(state, history))
        known += [schema, self.prompt_builder.knowledge.latest.text]
        return await self._check(text, results + older, known + texts + said, fresh)

    async def _schema(self, state: State, history: History) -> str:
        """What the prompt said of the database."""
        with suppress(DatabaseUnavailable, QueryFailed):
            shown = await self.prompt_builder.schema(
                history, state["messages"][0], self.prompt_builder.budget
            )
            return shown.text
        return ""

    async def _read(self, entries: list[Entry], most: int) -> tuple[list[QueryResult], list[str]]:
        """The newest results in full, and the text of the other entries."""
        results, texts = list[QueryResult](), []
        for entry in reversed(entries):
            result_id = entry.evidence and entry.evidence.result_id
            # A correction quotes the nearest value, so rows that the model may not see stay out.
            room = len(results) < most and self.prompt_builder.rights.send_rows_to_model
            if result_id and room and (stored := await self.results.get([result_id])):
                results += stored
            elif not entry.failed:  # an error may only be quoting the model
                texts.append(entry.text)
        return results, texts

    async def _check(
        self, text: str, results: list[QueryResult], texts: list[str], fresh: int
    ) -> list[Untraced]:
        evidence = NumberEvidence(results, texts, self.prompt_builder.today(), fresh)
        if len(text) < 2000 and sum(len(result.rows) for result in results) < 200:
            return untraced(text, evidence)
        return await asyncio.to_thread(untraced, text, evidence)
