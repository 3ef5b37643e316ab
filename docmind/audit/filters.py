"""Selects audit records by the flags of `docmind audit`."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from config.access import NOBODY
from config.errors import SetupError
from docmind.audit.entry import AuditRecord

_SECONDS = {"m": 60, "h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}


class Filters(NamedTuple):
    """Conditions that a record must all meet. None means that any value is accepted."""

    user: str | None = None
    place: str | None = None
    profile: str | None = None
    outcome: str | None = None
    tool: str | None = None
    tool_outcome: str | None = None
    rating: str | None = None
    source: str | None = None

    def match(self, found: AuditRecord) -> bool:
        entry = found.entry
        calls = [
            call
            for call in entry.calls
            if self.tool in (None, call.tool)
            and self.tool_outcome in (None, call.outcome)
            and self.source in (None, call.source)
        ]
        return (
            (self.user is None or _is_by(found, self.user))
            and self.place in (None, entry.place, entry.place.partition(":")[2], entry.thread)
            and self.profile in (None, profile_name(entry.profile))
            and self.outcome in (None, entry.outcome)
            and self.rating in (None, *found.marks.ratings.values())
            and bool(calls or (self.tool, self.tool_outcome, self.source) == (None, None, None))
        )


def _is_by(found: AuditRecord, user: str) -> bool:
    id = found.entry.user
    return (
        user in (id, id.partition(":")[2]) or user.casefold() == (found.entry.name or id).casefold()
    )


def profile_name(profile: str | None) -> str:
    return NOBODY if profile is None else profile


def period(
    since: str | None, until: str | None, now: datetime, zone: ZoneInfo
) -> tuple[float, float]:
    """The start and end as timestamps. A date at either end includes that whole day."""
    start = -math.inf if since is None else _moment("--since", since, now.astimezone(zone), 0)
    end = math.inf if until is None else _moment("--until", until, now.astimezone(zone), 1)
    if start >= end:
        raise SetupError(f"--since {since} is not before --until {until}. Swap them.")
    return start, end


def _moment(flag: str, given: str, now: datetime, days_on: int) -> float:
    text = given.strip()
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])", text):
        return now.timestamp() - float(ago[1]) * _SECONDS[ago[2]]
    if text in ("today", "yesterday"):
        text = str(now.date() - timedelta(text == "yesterday"))
    text = re.sub(r"(?:^|(?<=[ T]))(?=\d:)", "0", text)
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(text) + timedelta(days_on)
        return datetime.combine(day, time(), now.tzinfo).timestamp()
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(f"{now.date()} {text}" if text[2:3] == ":" else text)
        return moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp()
    raise SetupError(
        f"{flag}: {given!r} is no date or time. Write 2026-03-01, '2026-03-01 14:30', 14:30, "
        "today, yesterday, or how long ago: 30m, 12h, 7d, 2w."
    )
