"""What `explain_change` returns."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from config.messages import Message
from tools.analysis.fetching.periods import Period

MeasureKind = Literal["sum", "ratio", "distinct", "other"]
# "untested" is for too few rows, or a measure such as a median, whose noise sums do not tell.
# "inconclusive" is for a change that chance could give, but that would matter if it were real.
Verdict = Literal["cause", "spread_evenly", "within_noise", "inconclusive", "untested", "no_data"]


@dataclass(frozen=True)
class Contribution:
    """One value of one dimension, or all of its other values together."""

    dimension: str
    value: str | None  # None is NULL
    before: Decimal | None  # the measure within this value
    after: Decimal | None
    contribution: Decimal | None  # to the whole change; None if the measure does not add up
    share: Decimal | None  # the contribution as a fraction of the whole change
    status: Literal["new", "vanished", "other", "outside", "all"] | None = None
    stands_out: bool = False
    # Only for a ratio: the contribution's two halves, and the fraction of the denominator.
    mix: Decimal | None = None
    rate: Decimal | None = None
    weight_before: Decimal | None = None
    weight_after: Decimal | None = None

    @property
    def change(self) -> Decimal | None:
        return None if self.before is None or self.after is None else self.after - self.before


@dataclass(frozen=True)
class Cause:
    """A part that moved differently from the rest, by more than chance allows."""

    part: Contribution
    effect: Literal["amount", "mix", "rate"]
    surprise: float  # in standard errors
    rest_before: Decimal | None  # the measure over all the other values
    rest_after: Decimal | None


@dataclass(frozen=True)
class Caveat:
    """A warning about an explanation."""

    text: Message | str  # a Message is posted under the answer; a string is for the model alone
    has_values: bool = False  # it quotes the data, which the model may not be allowed to see


@dataclass(frozen=True)
class Findings:
    """The conclusions. `cause` and `inside` are set only if the verdict is "cause"."""

    verdict: Verdict
    kind: MeasureKind
    before: Decimal | None
    after: Decimal | None
    change: Decimal | None
    cause: Cause | None = None
    inside: Cause | None = None  # if the cause is a change in mix, this splits the denominator
    exceptions: tuple[Cause, ...] = ()  # other values of the first dimension that stand out
    simpsons_paradox: str | None = None  # the dimension that shows it
    mix: Decimal | None = None  # of a ratio, by the first dimension; mix + rate = change
    rate: Decimal | None = None
    dimensions: tuple[str, ...] = ()  # those that were tried, in the table's order
    warnings: tuple[Caveat, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """The conclusions, and the parts that they rest on."""

    findings: Findings
    periods: tuple[Period, Period]
    name: Message | str  # of the measure, for people
    # A list for each dimension, the likeliest first. Each adds up, if the measure does.
    parts: tuple[list[Contribution], ...]
    inside: list[Contribution]  # the top cause split once more, and then all that is outside it
    looked_inside: bool
