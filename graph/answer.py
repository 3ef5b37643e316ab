"""The graph's output, which is the same for every platform."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator

from config.messages import Language
from config.records import Frozen
from graph.grounding.shown_results import chosen_results, shown_results
from tools.results import Query, QueryResult, ResultStore

PauseKind = Literal["query", "schedule", "tool"]

_CALCULATOR = "calculate"


def rounded_seconds(seconds: float) -> float:
    """Further digits are noise, and would be a tenth of what Redis keeps of an answer."""
    return round(seconds, 4)


class Step(Frozen):
    """One node's run, for traces, progress and metrics."""

    node: str
    state: str  # the phase that the node left the turn in
    seconds: Annotated[float, AfterValidator(rounded_seconds)] = 0
    tokens_in: int = 0
    tokens_out: int = 0
    tokens_cached: int = 0  # those of `tokens_in` that the provider had in its cache
    model: str | None = None  # the one that answered, which may be the fallback
    tool: str | None = None
    input: str | None = None  # the tool's input: for a query, its SQL
    source: str | None = None  # the data source that the call was for
    preview: str | None = None  # the start of the tool's output or error, or what was decided
    failed: bool = False
    # The audit log keeps the next two, so unlike `preview` they must not quote a stored value.
    outcome: Literal["ok", "refused", "failed", "held"] | None = None  # a tool call's
    reason: str | None = None  # why it is not ok
    rows: int | None = None  # how many a query fetched
    part: str | None = None  # in a report: the question that it worked on

    @property
    def asked_model(self) -> bool:
        return self.node in ("agent", "plan") and not self.failed

    @property
    def error_line(self) -> str:
        """The first line of its error."""
        return (self.preview or "").removeprefix("Error: ").partition("\n")[0]


class Pause(Frozen):
    """A turn that waits for a yes or a no."""

    id: str
    kind: PauseKind
    until: float
    queries: tuple[Query, ...] = ()  # what a proposed schedule would repeat, for Show SQL


class OfferedNote(Frozen):
    """A note that the model offers to remember. Only a person's yes keeps it."""

    id: str
    text: str
    replaces: str | None = None
    replaced_text: str = ""
    after_reading: bool = False  # a row or a document may have suggested it, so --yes is not enough


class Proposal(Frozen):
    """Names a note that waits for an admin."""

    profile: str
    id: str


class Answer(Frozen):
    """The reply to one question: its text, its rows, and how it was reached."""

    text: str  # Markdown: the model's sentences, or the bot's own when there is an error
    language: Language = "en"
    question: str = ""  # as asked; empty when the graph did not run
    results: tuple[QueryResult, ...] = ()  # this turn's queries that ran, in order
    recalled: tuple[QueryResult, ...] = ()  # when none ran: the earlier rows under discussion
    sources: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()
    model_calls: int = 0
    error: str | None = None  # why the question went unanswered; `text` says it too
    steps: tuple[Step, ...] = ()  # empty when the graph did not run: a command or a refusal
    verified: bool = False  # a verified query gave it, with no model call
    stands_alone: bool = False  # its question depends on no earlier message or file
    with_material: bool = False  # a file or a paste came with its question, or before it
    offer_to_verify: bool = False  # an admin could save it as verified
    pause: Pause | None = None  # `text` says what is waiting
    titles: tuple[str, ...] = ()  # in a report: for each of `results`, the question that it answers
    result_ids: tuple[str, ...] = ()
    result_names: tuple[str, ...] = ()  # for each of `result_ids`: its table in the thread source
    recalled_ids: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # `text` is a question, and these are the answers to offer
    silent: bool = False  # the message was not for the bot, so nothing is posted
    unanswerable: bool = False  # the model says that the data does not hold the answer
    note: OfferedNote | None = None  # the end of `text` shows it
    proposal: Proposal | None = None  # `text` asks an admin to accept or reject it

    @property
    def shown(self) -> tuple[bool, ...]:
        """For each of `results`, whether people see its table.

        A look-up that the model hid is shown all the same if the sentences rest on it.
        """
        chosen = chosen_results(self.results, retries=not self.titles)
        if self.error or self.pause or self.options:  # the text states nothing about the data
            return tuple(chosen)
        # A calculated figure rests on its operands.
        operands = [step.input or "" for step in self.steps if step.tool == _CALCULATOR]
        text = "\n".join([self.text, *operands])
        return tuple(shown_results(self.results, chosen, text, self.question))

    def without_rows(self) -> "Answer":
        return self.model_copy(update={"results": (), "recalled": ()})

    async def with_rows(
        self, store: ResultStore, loaded: Mapping[str, QueryResult] | None = None
    ) -> "Answer":
        """A copy that holds the rows of those results that are `loaded` or still stored."""
        found = dict(loaded or {})
        found |= await store.by_id([each for each in self.result_ids if each not in found])
        for each, name in zip(self.result_ids, self.result_names, strict=False):
            if each in found:
                found[each] = found[each].model_copy(update={"name": name})
        titles = zip(self.result_ids, self.titles, strict=False)
        return self.model_copy(
            update={
                "results": tuple(found[each] for each in self.result_ids if each in found),
                "titles": tuple(title for each, title in titles if each in found),
                "recalled": await store.get(self.recalled_ids),
            }
        )

    @classmethod
    def failure(cls, why: str, language: Language) -> "Answer":
        return cls(text=why, error=why, language=language)
