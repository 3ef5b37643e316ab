"""Writes dates, timestamps and durations no more finely than they need."""

import re
from collections.abc import Sequence
from datetime import datetime, time
from typing import Literal

from config.messages import Message
from tools.presentation.columns import MONTH, QUARTER, YEAR
from tools.presentation.values import DAY, Duration, Moment
from tools.presentation.values import MONTH as MONTH_SECONDS

Grain = Literal["year", "quarter", "month", "day", "minute", "second", "exact"]

# Each unit of time in seconds, the largest first.
UNITS = (
    (12 * MONTH_SECONDS, Message("{count} y")),
    (MONTH_SECONDS, Message("{count} mo")),
    (DAY, Message("{count} d")),
    (3600, Message("{count} h")),
    (60, Message("{count} min")),
    (1, Message("{count} s")),
)
_LENGTHS = {"year": 4, "month": 7, "day": 10, "minute": 16, "second": 19}
_A_DAY = re.compile(r"(?:date|day|week|_at|_on)$|日|周", re.I)
_A_PERIOD = re.compile(r"month|period|cohort|trunc", re.I)
_TRUNCATED = re.compile(r"trunc\s*\(\s*'(month|quarter|year)'", re.I)


def grain_of(name: str, moments: Sequence[Moment], sql: str = "") -> Grain:
    """The coarsest unit that loses nothing. A single June 1 may mean that day, not the month."""
    clocks = {each.local for each in moments}
    zones = {each.zone for each in moments}
    # Daylight saving time gives one place two offsets. Any more are different places.
    if len(zones) > 2 or (len(zones) == 2 and any(zone[:1].isalpha() for zone in zones)):
        return "exact"
    if len({each.replace(microsecond=0) for each in clocks}) < len(set(moments)):
        return "exact"
    if any(each.second or each.microsecond for each in clocks):
        return "second"
    if any(each.time() != time() for each in clocks):
        return "minute"
    if any(each.day != 1 for each in clocks):
        return "day"
    months = {each.month for each in clocks}
    truncated = {unit.lower() for unit in _TRUNCATED.findall(sql)}
    if MONTH.fullmatch(name):
        return "month"
    if months <= {1} and YEAR.fullmatch(name):
        return "year"
    if months <= {1, 4, 7, 10} and QUARTER.search(name):
        return "quarter"
    if _A_DAY.search(name) and not (truncated and len(clocks) > 1):
        return "day"
    if months <= {1} and (truncated == {"year"} or (len(clocks) > 2 and not truncated)):
        return "year"
    if months <= {1, 4, 7, 10} and truncated == {"quarter"}:
        return "quarter"
    return "month" if truncated or len(clocks) > 1 or _A_PERIOD.search(name) else "day"


def moment_text(moment: Moment, grain: Grain) -> str:
    local: datetime = moment.local
    if grain == "exact":
        return f"{local.isoformat(' ')} {moment.zone}".rstrip()
    if grain == "quarter":
        return f"{local.year:04}-Q{(local.month + 2) // 3}"
    return local.isoformat(" ")[: _LENGTHS[grain]]


def duration_text(duration: Duration, language: str) -> str:
    """Its two largest units, rounded: 904 d 12 h. Days never become months."""
    size = abs(duration.total_seconds)
    sign = "-" * (duration.total_seconds < 0)
    if size < 59.95:
        return sign + UNITS[-1][1](language, count=f"{size:.3g}")
    units = UNITS if duration.months else UNITS[2:]
    for _ in range(2):  # rounding can reach the next unit, as 59 min 59.9 s does
        at = next((n for n, (unit, _) in enumerate(units[:-1]) if size >= unit), len(units) - 2)
        (large, large_name), (small, small_name) = units[at : at + 2]
        count, rest = divmod(size, large)
        parts = int(rest / small + 0.5)
        size = min(count * large + parts * small, (count + 1) * large)
    words = [large_name(language, count=f"{count:,.0f}")]
    if parts:
        words.append(small_name(language, count=parts))
    return sign + " ".join(words)
