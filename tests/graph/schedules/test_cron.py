from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.checkpoints.codec import decode
from graph.schedules.fixed_dates import fixed_dates
from graph.schedules.timing import BadTiming, Timing

YORK = "America/New_York"


def stored(zone, minutes=(540,), weekdays=(), days=()):
    """A timing as the first release stored it."""
    return Timing(zone=zone, minutes=minutes, weekdays=weekdays, days=days)


@pytest.mark.parametrize(
    ("timing", "after", "firings"),
    [
        (stored(YORK, [150]), "2026-03-07T12:00Z", ["03-08 03:00-0400", "03-09 02:30-0400"]),
        (stored(YORK, [90]), "2026-10-31T12:00Z", ["11-01 01:30-0400", "11-02 01:30-0500"]),
        (stored(YORK, [90]), "2026-11-01T01:10-05:00", ["11-02 01:30-0500"]),
        (
            stored(YORK, range(0, 1440, 60)),
            "2026-03-08T00:30-05:00",
            ["03-08 01:00-0500", "03-08 03:00-0400", "03-08 04:00-0400"],
        ),
        (
            stored("UTC", [540, 1050], weekdays=[0, 6]),
            "2026-06-06T00:00Z",
            ["06-07 09:00+0000", "06-07 17:30+0000", "06-08 09:00+0000"],
        ),
        (
            stored("UTC", days=[30]),
            "2028-01-31T00:00Z",
            ["02-29 09:00+0000", "03-30 09:00+0000", "04-30 09:00+0000"],
        ),
        (stored("UTC", days=[31]), "2026-04-01T00:00Z", ["04-30 09:00+0000", "05-31 09:00+0000"]),
        (
            Timing.of("*/30 * * * *", YORK),
            "2026-11-01T01:10-04:00",
            ["11-01 01:30-0400", "11-01 01:00-0500", "11-01 01:30-0500"],
        ),
    ],
)
def test_firings(timing, after, firings):
    moment, zone = datetime.fromisoformat(after).timestamp(), ZoneInfo(timing.timezone)
    for expected in firings:
        moment = timing.next_after(moment)
        assert f"{datetime.fromtimestamp(moment, zone):%m-%d %H:%M%z}" == expected
        assert timing.last_due(moment) == timing.last_due(moment + 1799) == moment


def test_a_proposal_that_the_first_release_paused_on_still_opens():
    plan = decode(
        "plan",
        '{"question":"Sales","timing":{"zone":"UTC","minutes":[540],"weekdays":[0],"days":[]},'
        '"run":{"schedule":"ab12","sql":["SELECT 1"],"titles":[],"only_with_rows":true}}',
    )
    assert plan.describe("en") == "every Monday at 09:00 (UTC), only when there are rows"
    assert [query.sql for query in plan.run.to_run] == ["SELECT 1"]


def changes(zone):
    days = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day) for day in range(365)]
    offset = lambda day: day.astimezone(zone).utcoffset()  # noqa: E731
    return [day for day in days if offset(day) != offset(day + timedelta(1))] or days[:1]


ODD = ["Australia/Lord_Howe", "America/Havana", "America/Santiago", "America/Nuuk", "Europe/Dublin"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(ODD) | st.sampled_from(sorted(available_timezones())),
    st.integers(0, 1),
    st.sampled_from([0, 15, 30, 60, 90, 120, 135, 150, 180, 540, 1380, 1410]),
    st.sets(st.integers(0, 6)),
)
def test_it_fires_when_a_watched_wall_clock_first_reaches_the_time(name, which, minute, weekdays):
    zone, timing = ZoneInfo(name), stored(name, [minute], weekdays)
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
    ("cron", "words", "gap"),
    [
        ("0 9 * * MON", "every Monday at 09:00", 1440),
        ("30 8,17 * * 1-5", "every weekday at 08:30 and 17:30", 540),
        ("0 9 * * 6,0", "every Saturday and Sunday at 09:00", 1440),
        ("*/5 * * * *", "every 5 minutes", 5),
        ("15 * * * *", "every hour", 60),
        ("0 9 L * *", "at 09:00 on the last day of every month", 1440),
        ("*/7 * * * *", "every seventh minute of every hour", 4),
    ],
)
def test_a_cron_line_in_plain_words(cron, words, gap):
    timing = Timing.of(cron, "UTC")
    assert (timing.describe("en"), timing.shortest_gap) == (f"{words} (UTC)", gap)


@pytest.mark.parametrize(
    "cron", ["", "daily", "0 9 * *", "0 0 9 * * 1", "61 9 * * *", "0 9 30 2 *"]
)
def test_a_line_that_never_fires_is_refused(cron):
    with pytest.raises(BadTiming):
        Timing.of(cron, "UTC")


@pytest.mark.parametrize(
    ("sql", "dates"),
    [
        ("day >= '2026-06-01' AND day < DATE '2026-07-01'", ["2026-06-01", "2026-07-01"]),
        (
            "at > '2026-06-01 10:00:00+02' OR to_char(at, 'YYYY-MM') = '2026-05'",
            ["2026-06-01", "2026-05"],
        ),
        ("extract(year FROM sale_date) = 2026", ["2026"]),
        ("day > make_date(2025, 1, 1) OR day = '20250131'", ["20250131", "2025"]),
        ("day >= current_date - interval '1 year' AND amount > 2000 AND code = '2026'", []),
        ("year(day) = year(now()) AND id = 2026 LIMIT 2000", []),
    ],
)
def test_fixed_dates(sql, dates):
    assert fixed_dates(sql) == dates
