from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from graph.timing.timing import LAST, Timing

HOURLY = tuple(range(0, 1440, 60))
HALF_PAST = tuple(range(30, 1440, 60))
YORK = "America/New_York"


@pytest.mark.parametrize(
    ("timing", "after", "firings"),
    [
        (
            Timing(zone=YORK, minutes=(150,)),
            "2026-03-07T12:00Z",
            ["03-08 03:00-0400", "03-09 02:30-0400"],
        ),
        (
            Timing(zone=YORK, minutes=(90,)),
            "2026-10-31T12:00Z",
            ["11-01 01:30-0400", "11-02 01:30-0500"],
        ),
        (Timing(zone=YORK, minutes=(90,)), "2026-11-01T01:10-05:00", ["11-02 01:30-0500"]),
        (
            Timing(zone=YORK, minutes=HOURLY),
            "2026-03-08T00:30-05:00",
            ["03-08 01:00-0500", "03-08 03:00-0400", "03-08 04:00-0400"],
        ),
        (
            Timing(zone=YORK, minutes=HALF_PAST),
            "2026-03-08T01:00-05:00",
            ["03-08 01:30-0500", "03-08 03:30-0400"],
        ),
        (
            Timing(zone=YORK, minutes=HOURLY),
            "2026-11-01T00:30-04:00",
            ["11-01 01:00-0400", "11-01 02:00-0500"],
        ),
        (  # the gap ends at midnight
            Timing(zone="America/Nuuk", minutes=(1410,), weekdays=(5,)),
            "2026-03-25T00:00Z",
            ["03-29 00:00-0100", "04-04 23:30-0100"],
        ),
        (  # the 30th never came
            Timing(zone="Pacific/Apia", weekdays=(4,)),
            "2011-12-28T00:00Z",
            ["12-31 00:00+1400", "01-06 09:00+1400"],
        ),
        (
            Timing(zone="UTC", days=(30, LAST)),
            "2028-01-31T00:00Z",
            ["01-31 09:00+0000", "02-29 09:00+0000", "03-30 09:00+0000"],
        ),
    ],
)
def test_firings(timing, after, firings):
    moment, zone = datetime.fromisoformat(after).timestamp(), ZoneInfo(timing.zone)
    for expected in firings:
        moment = timing.next_after(moment)
        assert f"{datetime.fromtimestamp(moment, zone):%m-%d %H:%M%z}" == expected
        assert timing.last_due(moment) == timing.last_due(moment + 1799) == moment


def changes(zone):
    days = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day) for day in range(365)]
    offset = lambda day: day.astimezone(zone).utcoffset()  # noqa: E731
    return [day for day in days if offset(day) != offset(day + timedelta(1))] or days[:1]


ODD = ["Australia/Lord_Howe", "America/Havana", "America/Santiago", "America/Nuuk", "Europe/Dublin"]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(ODD) | st.sampled_from(sorted(available_timezones())),
    st.integers(0, 1),
    st.sampled_from([0, 15, 30, 60, 90, 120, 135, 150, 180, 540, 1380, 1410]),
    st.sets(st.integers(0, 6)),
)
def test_it_fires_when_a_watched_wall_clock_first_reaches_the_time(name, which, minute, weekdays):
    zone, timing = ZoneInfo(name), Timing(zone=name, minutes=(minute,), weekdays=weekdays)
    start = int(changes(zone)[-which].timestamp()) - 86400
    ticks = range(start, start + 3 * 86400, 900)

    def day_reached(tick):
        return (datetime.fromtimestamp(tick, zone) - timedelta(minutes=minute)).date()

    expected, reached = [], day_reached(start)
    for tick in ticks:
        if day_reached(tick) > reached:
            reached = day_reached(tick)
            expected += [tick] if not weekdays or reached.weekday() in weekdays else []
    for tick in ticks[::7]:
        after, due = timing.next_after(tick), timing.last_due(tick)
        later, earlier = [t for t in expected if t > tick], [t for t in expected if t <= tick]
        assert after == later[0] if later else after > ticks[-1]
        assert due == earlier[-1] if earlier else due <= start
        assert timing.next_after(due) == after


@pytest.mark.parametrize(
    "fields",
    [
        {"minutes": (0, 30)},
        {"minutes": (10, 1430)},
        {"minutes": ()},
        {"days": (0,)},
        {"days": (1,), "weekdays": (1,)},
        {"zone": "Mars/Base"},
    ],
)
def test_an_impossible_timing_cannot_be_made(fields):
    with pytest.raises(ValidationError):
        Timing(**{"zone": "UTC"} | fields)
