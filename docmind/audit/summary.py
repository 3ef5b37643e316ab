"""Usage totals for `docmind audit --summary`."""

from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

from docmind.audit.entry import AuditRecord
from docmind.audit.filters import profile_name

GROUPS = ("user", "place", "profile", "day")
FIGURES = (
    "questions",
    "refused",
    "refused_calls",
    "errors",
    "tokens_in",
    "tokens_out",
    "seconds",
    "up",
    "down",
    "unanswerable",
    "unpriced",
    "cost",
)

Sums = dict[str, float]


class UsageSummary:
    """Adds up audit records in total, and by person, place, profile and day."""

    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self.names: dict[str, str] = {}  # of people, by id
        self._total = Counter[str]()
        self._groups = {group: defaultdict[str, Counter[str]](Counter) for group in GROUPS}

    def add(self, found: AuditRecord) -> None:
        entry = found.entry
        figures = Counter[str](
            questions=int(entry.decision is None),  # a reply to an approval is not a new question
            refused=int(entry.outcome == "refused"),
            refused_calls=sum(call.outcome == "refused" for call in entry.calls),
            errors=int(entry.outcome == "error"),
            unanswerable=int(entry.outcome == "unanswerable"),
            unpriced=int(entry.cost is None and entry.tokens_in + entry.tokens_out > 0),
            nanodollars=round((entry.cost or 0) * 1e9),
            tokens_in=entry.tokens_in,
            tokens_out=entry.tokens_out,
            milliseconds=round(entry.seconds * 1000),
        )
        if found.entry.name:
            self.names[entry.user] = found.entry.name
        figures.update(found.marks.ratings.values())
        day = str(datetime.fromtimestamp(entry.at, self._zone).date())
        self._total.update(figures)
        names = (entry.user, entry.place, profile_name(entry.profile), day)
        for group, name in zip(GROUPS, names, strict=True):
            self._groups[group][name].update(figures)

    def total(self) -> Sums:
        return _sums(self._total)

    def by(self, group: str) -> dict[str, Sums]:
        """The totals in a group. Days are sorted by date, and the others by most questions."""
        rows = sorted(self._groups[group].items())
        if group != "day":
            rows.sort(key=lambda row: -row[1]["questions"])
        return {name: _sums(figures) for name, figures in rows}


def _sums(figures: Counter[str]) -> Sums:
    fractions = {"seconds": figures["milliseconds"] / 1000, "cost": figures["nanodollars"] / 1e9}
    return {name: figures[name] for name in FIGURES} | fractions
