"""What the audit log keeps about a question. Nothing here may quote a stored value."""

import zlib
from typing import Literal, NamedTuple, Self

from pydantic import Field

from config.records import Frozen, Record, Text

Outcome = Literal[
    "answered", "error", "refused", "command", "paused", "cancelled", "stopped", "skipped"
]
CallOutcome = Literal["ok", "refused", "failed", "held"]
Rating = Literal["up", "down"]

# An entry is too short to compress without a head start. This text is part of the stored format:
# with any change to it, no earlier entry can be read.
_USUAL = (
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
    tool: Text
    input: Text = ""
    outcome: CallOutcome
    reason: Text | None = None
    rows: int | None = None
    seconds: float = 0


class AuditEntry(Record):
    at: float
    user: str
    place: str
    thread: str
    profile: str | None  # "": none narrows the place; None: it has no access
    question: Text
    decision: Literal["yes", "no"] | None = None
    pause: str | None = None  # the one that this opened, or decided
    schedule: str | None = None  # the one of which this is a run
    outcome: Outcome
    reason: Text | None = None  # why it was refused
    seconds: float = 0
    calls: tuple[AuditedCall, ...] = ()
    model_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    unverified: int = 0

    def pack(self) -> bytes:
        rest = self.model_dump_json(exclude_defaults=True, exclude={"format"})
        packer = zlib.compressobj(zdict=_USUAL)
        return packer.compress(f'{{"format":{self.format},{rest[1:]}'.encode()) + packer.flush()

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        return cls.load(zlib.decompressobj(zdict=_USUAL).decompress(stored))


class Marks(Record):
    """What became of the answer afterwards."""

    ratings: dict[str, Rating] = Field(default_factory=dict)  # each person's latest
    undelivered: bool = False


class Audited(NamedTuple):
    id: str
    entry: AuditEntry
    marks: Marks
