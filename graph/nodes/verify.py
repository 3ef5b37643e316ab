"""Traces each number in the model's answer to the thread's rows, with no model call."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Literal

from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.answer import Step
from graph.context.history import Entry, History
from graph.context.prompt_builder import PromptBuilder
from graph.control.replies import AskUser
from graph.control.tool import completed_control_call
from graph.grounding.citations import cited_in
from graph.grounding.links import may_have_links
from graph.grounding.numbers.check import Untraced, has_claims, untraced
from graph.grounding.numbers.correction import correction_note, marked, without_marks
from graph.grounding.numbers.data.evidence import NumberEvidence
from graph.grounding.without_data import questions_in, states_data, without_proposed_numbers
from graph.state import (
    Marked,
    State,
    TurnContext,
    failed_queries,
    lacks_evidence,
    model_calls,
    turn_entries,
)
from tools.registry import CALCULATOR_TOOL
from tools.results import QueryResult, ResultStore
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema.values.facts import without_rough_figures

_MOST_EARLIER_RESULTS = 8  # read in full; older ones count as the model saw them
_SMALL_ANSWER_CHARS, _SMALL_EVIDENCE_CHARS = 100, 1600
_TABLE_LINE = re.compile(r"^\|.*", re.MULTILINE)


@dataclass
class _Read:
    """What the model read, sorted as `NumberEvidence` takes it."""

    results: list[QueryResult] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    calculations: list[tuple[str, str]] = field(default_factory=list)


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
        if lacks_evidence(state):
            step = Step(node="verify", state="respond")
            reply = await self._if_it_claims_nothing(text, state, runtime.context)
            return Command(goto="respond", update=await runtime.context.record(step, marked=reply))
        call = completed_control_call(state)
        claims = without_proposed_numbers(text) if call and call["name"] == AskUser.name else text
        found = await self._untraced(claims, state, runtime.context)
        numbers = list(dict.fromkeys(each.written for each in found))
        again = bool(found) and not state["marked"] and len(model_calls(state)) < self.max_steps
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
            note = HumanMessage(correction_note(found), additional_kwargs={"correction": True})
            return Command(goto="agent", update=update | {"messages": [note]})
        if not found and any(isinstance(each, ToolMessage) for each in state["messages"]):
            # The model has fetched rows again, so the earlier answers' marks can go.
            update |= {"history": without_marks(history)}
        return Command(goto="respond", update=update)

    async def check(self, draft: str, state: State) -> tuple[str, list[Untraced]]:
        """Checks the model's words outside an answer.

        Returns them without invented citations and links, and the numbers that were not traced.
        """
        history = state["history"]
        schema = await self._schema(state, history) if may_have_links(draft) else ""
        text = cited_in(draft, state, history, schema).text
        return text, await self._untraced(text, state, TurnContext())

    async def _if_it_claims_nothing(
        self, text: str, state: State, context: TurnContext
    ) -> Marked | None:
        """After every query failed, keeps the reply only if it states nothing about the data."""
        errors = [step.error_line for step in failed_queries(state)]
        known = "\n".join([state["question"].text, *errors])
        if states_data(text, await self._schema(state, state["history"]), known):
            return None
        if await self._untraced(without_proposed_numbers(questions_in(text)), state, context):
            return None
        return Marked(text=text, numbers=[], sources=[])

    async def _untraced(self, text: str, state: State, context: TurnContext) -> list[Untraced]:
        if not has_claims(text):
            return []
        history, turn = state["history"], turn_entries(state)
        fresh = sum(bool(entry.evidence and entry.evidence.result_id) for entry in turn)
        read = _Read()
        await self._read(turn, fresh, read, context)
        # Most answers rest on their own turn, so the rest is read only when that falls short.
        if not await self._check(text, read, fresh):
            return []
        earlier = [entry for past in history.turns for entry in past.entries]
        await self._read(earlier, fresh + _MOST_EARLIER_RESULTS, read, context)
        read.texts += history.summaries_without_sql
        schema = without_rough_figures(await self._schema(state, history))
        builder = self.prompt_builder
        background = await context.background(state, builder)
        files, _ = builder.files(background, builder.budget)
        read.texts += [schema, files, background.standing.text]
        return await self._check(text, read, fresh)

    async def _schema(self, state: State, history: History) -> str:
        """What the prompt said of the database."""
        with suppress(DatabaseUnavailable, QueryFailed):
            shown = await self.prompt_builder.schema(
                history, state["messages"][0], self.prompt_builder.budget
            )
            return shown.text
        return ""

    async def _read(
        self, entries: list[Entry], most_results: int, read: _Read, context: TurnContext
    ) -> None:
        """Adds the newest results in full, and the text of the other entries."""
        expressions = {
            call["id"]: str(call["args"].get("expression"))
            for entry in entries
            for call in entry.calls
            if call["name"] == CALCULATOR_TOOL
        }
        # The model's own words are not evidence, and an error may only be quoting them.
        for entry in reversed([e for e in entries if e.role != "assistant" and not e.failed]):
            result_id = entry.evidence and entry.evidence.result_id
            # A correction quotes from the rows, so rows that the model may not see stay out.
            room = (
                len(read.results) < most_results and self.prompt_builder.rights.send_rows_to_model
            )
            if result_id and room and (result := await self._result(result_id, context)):
                read.results.append(result)
                if not (result.truncated or result.lineage.cut_off):
                    read.calculations.append(("", _TABLE_LINE.sub("", entry.text)))
            elif entry.call_id in expressions:
                read.calculations.insert(0, (expressions[entry.call_id], entry.text))
            else:
                read.texts.append(entry.text)

    async def _result(self, result_id: str, context: TurnContext) -> QueryResult | None:
        """It stays in the context, for the answer's table."""
        if result_id not in context.results:
            context.results.update(await self.results.by_id([result_id]))
        return context.results.get(result_id)

    async def _check(self, text: str, read: _Read, fresh: int) -> list[Untraced]:
        def check() -> list[Untraced]:
            today = self.prompt_builder.today()
            evidence = NumberEvidence(read.results, read.texts, today, fresh, read.calculations)
            return untraced(text, evidence)

        return check() if _is_small(text, read) else await asyncio.to_thread(check)


def _is_small(text: str, read: _Read) -> bool:
    """Whether the check takes only milliseconds, to which another thread would add a good part."""
    texts = [*read.texts, *(part for each in read.calculations for part in each)]
    cells = (cell or "" for each in read.results for row in each.rows for cell in row)
    sizes = accumulate(len(each) + 10 for each in chain(texts, cells))
    return len(text) < _SMALL_ANSWER_CHARS and all(size < _SMALL_EVIDENCE_CHARS for size in sizes)
