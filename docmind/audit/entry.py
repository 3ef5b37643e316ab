"""The stored form of an audit record. No field may hold values from a query's result."""

import zlib
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from config.access import MAIN_SOURCE
from config.records import Frozen, Record, Text
from docmind.audit.outcome import Outcome

CallOutcome = Literal["ok", "refused", "failed", "held"]
Rating = Literal["up", "down"]

# An entry is too short to compress well without a preset zlib dictionary. This one is part of the
# stored format: after any change to it, earlier entries cannot be read.
_ZLIB_DICTIONARY = (
    b'terminal:local","thread":"discord:","decision":"yes","pause":"","schedule":"","reason":"'
    b'"refused""failed""command""error"search_web query_knowledge_base How many What is the by '
    b" LEFT JOIN ON DISTINCT HAVING avg( date_trunc('month', WHERE AND count(*) AS total, sum("
    b' FROM GROUP BY ORDER BY DESC LIMIT 10","outcome":"ok","rows":1,"seconds":0.0}],'
    b'"model_calls":2,"tokens_in":1,"tokens_out":1,"unverified":1}'
    b'{"format":1,"at":17,"user":"slack:U0","place":"slack:C0","thread":"slack:T0","profile":"",'
    b'"question":"?","outcome":"answered","seconds":1,'
    b'"calls":[{"tool":"query_sql_database","input":"SELECT '
)


class AuditedCall(Frozen):
    """One tool call that was made for a question."""

    tool: Text
    input: Text = ""
    outcome: CallOutcome
    reason: Text | None = None
    rows: int | None = None
    seconds: float = 0
    source: Text | None = None

    @model_validator(mode="after")
    def _with_older_source(self) -> Self:
        """A query that was recorded without a source ran on the main one."""
        if self.tool == "query_sql_database" and self.source is None:
            object.__setattr__(self, "source", MAIN_SOURCE)
        return self


class AuditEntry(Record):
    """Who asked a question, how it ended and what it cost. It is written once."""

    at: float
    user: str
    place: str
    thread: str
    profile: str | None  # "" if no profile applies; None if the place has no access
    question: Text
    decision: Literal["yes", "no"] | None = None
    pause: str | None = None  # the id of the pause that this question opened or decided
    schedule: str | None = None  # the schedule's id, for a scheduled run
    outcome: Outcome
    reason: Text | None = None  # why it was refused
    seconds: float = 0
    calls: tuple[AuditedCall, ...] = ()
    model_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    unverified: int = 0
    name: str | None = None  # the asker's, if it is known; it is added when the entry is read
    cost: float | None = None  # in US dollars; None if a model's price was not known

    def pack(self) -> bytes:
        rest = self.model_dump_json(exclude_defaults=True, exclude={"format"})
        packer = zlib.compressobj(zdict=_ZLIB_DICTIONARY)
        return packer.compress(f'{{"format":{self.format},{rest[1:]}'.encode()) + packer.flush()

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        return cls.load(unpacked(stored))


def unpacked(stored: bytes) -> bytes:
    """A packed entry's JSON, without the fields that are at their defaults."""
    return zlib.decompressobj(zdict=_ZLIB_DICTIONARY).decompress(stored)


class Feedback(Record):
    """What happened to an answer after its entry was written: ratings and failed delivery."""

    ratings: dict[str, Rating] = Field(default_factory=dict)  # each person's latest
    undelivered: bool = False
    reasons: dict[str, str] = Field(default_factory=dict)  # what was wrong, by who rated it down


class AuditRecord(NamedTuple):
    """A record as it is read back: the question's id, its entry and the later feedback."""

    id: str
    entry: AuditEntry
    marks: Feedback
