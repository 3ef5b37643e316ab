"""`check_unusual` on small series."""

import random
from datetime import date, datetime, timedelta

import pytest
from langchain_core.tools import ToolException

from tools.analysis.anomalies.series import read_series
from tools.analysis.anomalies.unusual import check_unusual
from tools.results import Column, QueryResult

COLUMNS = (Column(name="day", kind="time"), Column(name="signups", kind="number"))
TUESDAY, MONDAY = datetime(2025, 6, 3, 9), datetime(2025, 6, 2, 9)


def result(points, **more):
    rows = [(str(time), str(value)) for time, value in points.items()]
    return QueryResult(sql="", columns=COLUMNS, rows=rows, **more)


def daily(days=60):
    """About 200 on weekdays and 50 at weekends, newest first, up to Monday 2 June."""
    rng, dates = random.Random(1), (date(2025, 6, 2) - timedelta(n) for n in range(days))
    return {day: round(rng.gauss(1, 0.04) * (50 if day.weekday() > 4 else 200)) for day in dates}


def test_a_weekend_figure_is_usual_on_sunday_and_unusual_on_monday():
    points = result(daily() | {MONDAY.date(): 50, TUESDAY.date(): 3})
    assert check_unusual(points, MONDAY).outcome == "usual"
    found = check_unusual(points, TUESDAY)
    assert (found.outcome, found.period) == ("unusual", datetime(2025, 6, 2))
    assert 150 < found.readings[0].low < 200 < found.readings[0].high < 250
    assert "signups was 50" in found.text


def test_an_earlier_outage_does_not_hide_the_next():
    points = daily() | {date(2025, 5, 19): 2, MONDAY.date(): 130}
    assert check_unusual(result(points), TUESDAY).outcome == "unusual"


@pytest.mark.parametrize("days", [0, 2, 10, 20])
def test_too_little_history_is_not_all_is_well(days):
    assert check_unusual(result(daily(days)), TUESDAY).outcome == "too_little_history"


def test_a_missing_day_is_reported_unless_that_weekday_never_has_rows():
    assert check_unusual(result(daily()), TUESDAY + timedelta(1)).outcome == "no_recent_data"
    weekdays = {day: value for day, value in daily().items() if day.weekday() < 5}
    assert check_unusual(result(weekdays), MONDAY).period == datetime(2025, 5, 30)


@pytest.mark.parametrize(
    ("cadence", "times"),
    [
        ("hour", [f"{MONDAY + timedelta(hours=n)}+02" for n in range(600)]),
        ("week", [MONDAY.date() + timedelta(weeks=n) for n in range(12)]),
        ("month", [date(2024, n + 1, 1) for n in range(12)]),
    ],
)
def test_a_trend_is_expected_at_each_cadence(cadence, times):
    points, now = {t: 100 + 10 * n for n, t in enumerate(times)}, str(times[-1])
    found = check_unusual(result(points), datetime.fromisoformat(now))
    assert (found.outcome, found.cadence) == ("usual", cadence)
    points[times[-2]] = 100
    assert check_unusual(result(points), datetime.fromisoformat(now)).outcome == "unusual"


def test_a_series_of_zeros():
    zeros = dict.fromkeys(daily(), 0)
    assert check_unusual(result(zeros), TUESDAY).outcome == "usual"
    assert check_unusual(result(zeros | {MONDAY.date(): 9}), TUESDAY).outcome == "unusual"


def test_what_is_not_a_time_series_is_refused():
    with pytest.raises(ToolException, match="too many rows"):
        check_unusual(result(daily(), truncated=True), TUESDAY)
    with pytest.raises(ToolException, match="Truncate"):
        check_unusual(result({MONDAY + timedelta(minutes=n): 1 for n in range(9)}), TUESDAY)
    with pytest.raises(ToolException, match="one row for each time"):
        check_unusual(QueryResult(sql="", columns=COLUMNS, rows=[("2025-06-01", "1")] * 3), TUESDAY)


@pytest.mark.parametrize("zone", ["+09", " +09:00", " Asia/Tokyo"])
def test_a_series_is_read_in_the_zone_that_its_engine_writes(zone):
    rows = tuple((f"2025-01-0{day} 00:00:00.000{zone}", "1") for day in (1, 2, 3))
    columns = (Column(name="day", kind="time"), Column(name="n", kind="number"))
    now = datetime.fromisoformat("2025-01-03 16:00Z")  # already the 4th in Tokyo
    assert read_series(QueryResult(sql="", columns=columns, rows=rows), now).current == 3
