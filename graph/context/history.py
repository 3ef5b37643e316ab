"""A thread's earlier turns, kept within a token budget: old rows go before old questions."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from pydantic import model_validator

from config.access import Rights
from config.messages import Language
from config.records import Frozen, Record
from graph.model.attachments import LEGACY_KEY, Attachments
from tools.results import Evidence
from tools.sql.schema.prompt_text import TableChoice
from tools.text import shorten

# Whole turns cost time as well as tokens, so their number is bounded whatever the budget.
_MOST_WHOLE_TURNS = 40
# Follow-ups refer to the newest turns, so their rows are kept longer than the oldest questions.
_FRESH_TURNS = 2
# Trimming changes the prompt's start and misses the provider's cache, so each trim removes extra.
_TRIM_TO = 0.75
_MOST_RESULTS = 50  # older ones can no longer be queried as tables
_AFTER_QUESTION = re.compile("\n(?:Ran|Answered): ")


def tokens(text: str) -> int:
    """An estimate that suits any model: a token per Chinese character or three Latin letters."""
    return len(text.encode()) // 3 + 4


def tokens_of(messages: Iterable[AnyMessage]) -> int:
    return sum(Entry.of(message).tokens for message in messages)


def within_tokens(text: str, most_tokens: int) -> str:
    return shorten(text, most_tokens * 3, lambda part: len(part.encode()))


class Entry(Frozen):
    """A message as it is stored."""

    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[dict[str, Any], ...] = ()
    attachments: Attachments | None = None
    reasoning: dict[str, str] | None = None  # by model name, in threads from the first release
    call_id: str = ""
    evidence: Evidence | None = None
    failed: bool = False

    @classmethod
    def of(cls, message: AnyMessage) -> "Entry":
        text = str(message.text)
        if isinstance(message, AIMessage):
            calls = tuple(dict(call) for call in message.tool_calls)
            return cls(
                role="assistant",
                text=text,
                calls=calls,
                attachments=Attachments.of(message),
                reasoning=message.additional_kwargs.get(LEGACY_KEY),
            )
        if isinstance(message, ToolMessage):
            return cls(
                role="tool",
                text=text,
                call_id=message.tool_call_id,
                evidence=message.artifact,
                failed=message.status == "error",
            )
        return cls(role="user", text=text)

    def message(self) -> AnyMessage:
        if self.role == "assistant":
            extra = self.attachments.as_kwargs() if self.attachments else {}
            if self.reasoning:
                extra[LEGACY_KEY] = self.reasoning
            return AIMessage(self.text, tool_calls=list(self.calls), additional_kwargs=extra)
        if self.role == "tool":
            artifact = {"result_id": self.evidence.result_id} if self.evidence else None
            return ToolMessage(self.text, tool_call_id=self.call_id, artifact=artifact)
        return HumanMessage(self.text)

    @property
    def tokens(self) -> int:
        calls = json.dumps(self.calls, ensure_ascii=False) if self.calls else ""
        reasoning = self.attachments.reasoning if self.attachments else ""
        return tokens(self.text + calls + reasoning + "".join((self.reasoning or {}).values()))


class Turn(Frozen):
    """The messages from a question to its answer. They stay together, so calls keep results."""

    entries: tuple[Entry, ...]
    summary: str
    tokens: int

    @classmethod
    def of(cls, messages: Sequence[AnyMessage], question: str, trusted: bool = True) -> "Turn":
        entries = tuple(Entry.of(message) for message in messages)
        worked = {entry.call_id for entry in entries if entry.evidence}
        inputs = [
            str(value)
            for entry in entries
            for call in entry.calls
            if call["id"] in worked
            for value in [call["args"].get("query") or json.dumps(call["args"], ensure_ascii=False)]
        ]
        lines = [
            f"Asked: {within_tokens(question, 300)}",
            *(f"Ran: {within_tokens(' '.join(each.split()), 150)}" for each in inputs[-1:]),
            # The number check trusts summaries, so an unverified answer is left out.
            f"Answered: {within_tokens(entries[-1].text, 100) if trusted else '(not reliably)'}",
        ]
        cost = sum(entry.tokens for entry in entries)
        return cls(entries=entries, summary="\n".join(lines), tokens=cost)

    @property
    def result_ids(self) -> tuple[str, ...]:
        found = (entry.evidence.result_id for entry in self.entries if entry.evidence)
        return tuple(filter(None, found))

    @property
    def sources(self) -> tuple[str, ...]:
        found = (entry.evidence for entry in self.entries if entry.evidence)
        return tuple(name for evidence in found for name in evidence.sources)


class Shown(Frozen):
    """The latest answer that ran queries, which "post this every Monday" refers to."""

    question: str
    result_ids: tuple[str, ...]
    titles: tuple[str, ...] = ()


class History(Record):
    """A thread's earlier turns: the newest in full, and the older ones as summaries."""

    summaries: tuple[str, ...] = ()  # the oldest turns, without their rows
    turns: tuple[Turn, ...] = ()
    language: Language = "en"
    rights: Rights = Rights()  # the rights that are needed to see it
    shown: Shown | None = None
    subject: TableChoice | None = None  # the tables picked for this thread, in a wide schema
    result_ids: tuple[str, ...] = ()  # of the thread's latest results, oldest first
    results_dropped: int = 0  # how many came before those

    @model_validator(mode="after")
    def _with_older_results(self) -> "History":
        """A thread from version 0.1 lists its results only in its turns."""
        if "result_ids" not in self.model_fields_set:
            ids = tuple(each for turn in self.turns for each in turn.result_ids)
            object.__setattr__(self, "result_ids", ids)
        return self

    @property
    def tokens(self) -> int:
        return sum(map(tokens, self.summaries)) + sum(turn.tokens for turn in self.turns)

    @property
    def summaries_without_sql(self) -> list[str]:
        """The model wrote that SQL, so it is no evidence for a number or a citation."""
        return [re.sub("(?m)^Ran: .*", "", summary) for summary in self.summaries]

    @property
    def findings(self) -> list[Entry]:
        """The tool results that the model can still see, oldest first."""
        return [entry for turn in self.turns for entry in turn.entries if entry.evidence]

    @property
    def result_names(self) -> dict[str, str]:
        """The ids of the results by their names in the source `thread`, oldest first."""
        return {f"r{n}": each for n, each in enumerate(self.result_ids, self.results_dropped + 1)}

    def under(self, rights: Rights) -> "History":
        """The history that these rights may see. If they were narrowed, only questions remain."""
        if rights.covers(self.rights):
            return self.model_copy(update={"rights": rights})
        summaries = [*self.summaries, *(turn.summary for turn in self.turns)]
        asked = tuple(_AFTER_QUESTION.split(summary)[0] for summary in summaries)
        return History(summaries=asked, language=self.language, rights=rights)

    def plus(self, turn: Turn) -> "History":
        subject = self.subject and self.subject.model_copy(update={"age": self.subject.age + 1})
        ids = (*self.result_ids, *turn.result_ids)
        return self.model_copy(
            update={
                "turns": (*self.turns, turn),
                "subject": subject,
                "result_ids": ids[-_MOST_RESULTS:],
                "results_dropped": self.results_dropped + len(ids[:-_MOST_RESULTS]),
            }
        )

    def trimmed(self, room: int) -> "History":
        """The history to keep when prompts have `room` tokens for it."""
        if self.tokens <= room and len(self.turns) <= _MOST_WHOLE_TURNS:
            return self
        return self.within(int(room * _TRIM_TO), int(_MOST_WHOLE_TURNS * _TRIM_TO))

    def within(self, room: int, most_turns: int = _MOST_WHOLE_TURNS) -> "History":
        summaries, turns, cost = list(self.summaries), list(self.turns), self.tokens

        def fresh() -> bool:
            share = room * 0.8 if len(turns) == 1 else room * 0.5
            return len(turns) <= _FRESH_TURNS and sum(turn.tokens for turn in turns) <= share

        while turns and (len(turns) > most_turns or (cost > room and not fresh())):
            oldest = turns.pop(0)
            names = [name for name, each in self.result_names.items() if each in oldest.result_ids]
            summaries.append(oldest.summary + (f"\nResults: {', '.join(names)}" if names else ""))
            cost += tokens(summaries[-1]) - oldest.tokens
        while summaries and cost > room:
            cost -= tokens(summaries.pop(0))
        return self.model_copy(update={"summaries": tuple(summaries), "turns": tuple(turns)})
