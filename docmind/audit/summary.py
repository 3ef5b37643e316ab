"""Use, summed up by person, place, profile and day."""

from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

from docmind.audit.entry import Audited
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
)

Sums = dict[str, float]


class UsageSummary:
    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._total = Counter[str]()
        self._groups = {group: defaultdict[str, Counter[str]](Counter) for group in GROUPS}

    def add(self, found: Audited) -> None:
        entry = found.entry
        figures = Counter[str](
            questions=int(entry.decision is None),  # a yes or no asks nothing new
            refused=int(entry.outcome == "refused"),
            refused_calls=sum(call.outcome == "refused" for call in entry.calls),
            errors=int(entry.outcome == "error"),
            tokens_in=entry.tokens_in,
            tokens_out=entry.tokens_out,
            milliseconds=round(entry.seconds * 1000),
        )
        figures.update(found.marks.ratings.values())
        day = str(datetime.fromtimestamp(entry.at, self._zone).date())
        self._total.update(figures)
        names = (entry.user, entry.place, profile_name(entry.profile), day)
        for group, name in zip(GROUPS, names, strict=True):
            self._groups[group][name].update(figures)

    def total(self) -> Sums:
        return _sums(self._total)

    def by(self, group: str) -> dict[str, Sums]:
        """Days in order; the others with the most questions first."""
        rows = sorted(self._groups[group].items())
        if group != "day":
            rows.sort(key=lambda row: -row[1]["questions"])
        return {name: _sums(figures) for name, figures in rows}


def _sums(figures: Counter[str]) -> Sums:
    return {name: figures[name] for name in FIGURES} | {"seconds": figures["milliseconds"] / 1000}
