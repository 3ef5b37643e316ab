import math

import pytest
from hypothesis import given

from bots.rendering.sections import sections
from graph.answer import Answer
from tests.support.strategies import displayed_results, quick, result_of

UNSORTED = result_of("region #total", [("East", 5), ("West", 9), ("North", 2)])
RANKED = result_of("region #total", [("West", 9), ("East", 5), ("North", 2)])
LATEST = result_of(
    "#id product region #amount @sale_date",
    [
        (10, "A", "East", 1800, "2026-03-12"),
        (9, "B", "West", 1600, "2026-03-11"),
        (3, "A", "East", 1200, "2026-03-10"),
    ],
)


def chart(result):
    return sections(Answer(text="", results=(result,)))[0].chart


def asked(columns, rows, kind, formats=None, **spec):
    return chart(result_of(columns, rows, chart={"kind": kind, **spec}, formats=formats or {}))


def test_the_questions_words_decide_nothing():
    question = "How many patient charts were closed? Plot a pie"
    assert sections(Answer(text="", question=question, results=(UNSORTED,)))[0].chart is None
    assert chart(RANKED).kind == "bar"
    assert asked("region #total", RANKED.rows, "none") is None


@pytest.mark.parametrize(
    "result",
    [
        LATEST,
        result_of("@day #amount", [(f"2026-03-{d}", d) for d in (10, 11, 19, 25)]),
        result_of("name #customer_id", [("A", 3), ("B", 2), ("C", 1)]),
        result_of("#count", [(42,)]),
        result_of("name #n", []),
        result_of("name #n", [("A", None), ("B", "NaN"), ("C", None)]),
        result_of("region #total", RANKED.rows, truncated=True),
    ],
)
def test_records_ids_and_lone_values_are_not_charted(result):
    assert chart(result) is None


@pytest.mark.parametrize(
    ("columns", "times", "categories"),
    [
        ("@m", [(f"2026-0{m}-01 00:00:00+08",) for m in (3, 2, 1)], "2026-01 2026-02 2026-03"),
        ("#year", [(2024,), (2025,), (2026,)], "2024 2025 2026"),
        ("quarter", [("2025-Q4",), ("2026-Q1",), ("2026-Q2",)], "2025-Q4 2026-Q1 2026-Q2"),
        ("#year #month", [(2025, 12), (2026, 1), (2026, 2)], "2025-12 2026-01 2026-02"),
        ("#month", [(11,), (12,), (1,)], "11 12 1"),
        ("month", [("Jan",), ("Feb",), ("Mar",)], "Jan Feb Mar"),
    ],
)
def test_a_trend_is_a_line_in_order_of_time(columns, times, categories):
    drawn = chart(result_of(f"{columns} #total", [(*time, 5) for time in times]))
    assert (drawn.kind, drawn.categories) == ("line", tuple(categories.split()))


def test_long_format_is_pivoted_and_gaps_stay_gaps():
    rows = [("01", "E", 1), ("01", "W", 2), ("02", "E", "NaN"), ("03", "E", -4), ("03", "W", 5)]
    drawn = chart(result_of("month region #total", [(f"2026-{m}", *r) for m, *r in rows]))
    assert drawn.series == (("E", (1, None, -4)), ("W", (2, None, 5)))


def test_measures_of_different_scale_do_not_share_an_axis():
    result = result_of("region #orders #revenue", [("A", 3, 9000), ("B", 5, 700), ("C", 4, 100)])
    assert chart(result).series == (("revenue", (9000, 700, 100)),)


def test_the_title_says_what_is_left_out():
    rows = [(f"c{n}", 100 - n) for n in range(57)]
    drawn = chart(result_of("name #total", rows))
    assert (drawn.title, len(drawn.categories)) == ("total by name (first 20 of 57)", 20)
    capped = result_of("name #total", rows[:5], truncated=True, title="Top", chart={"kind": "bar"})
    assert chart(capped).title == "Top (partial data)"


def test_a_pie_adds_up_to_the_whole_once():
    drawn = asked("name #total", [*((f"c{n}", n) for n in range(1, 9)), (None, 36)], "pie")
    assert drawn.categories == ("c8", "c7", "c6", "c5", "c4", "3 others")
    assert sum(drawn.series[0].values) == 36


def test_stacks_keep_their_totals_and_a_second_axis_its_unit():
    rows = [(f"2026-0{m}-01", f"p{n}", n, m / 10) for m in (2, 1) for n in range(1, 12)]
    spec = {"x": "Month", "y": "paid", "series": "plan", "y2": ["growth"]}
    drawn = asked("@month plan #paid #growth", rows, "stacked_bar", {"growth": "percent"}, **spec)
    assert (drawn.stacked, drawn.categories) == (True, ("2026-01", "2026-02"))
    assert sum(values[0] for _, values in drawn.series) == 66 and len(drawn.series) == 8
    assert drawn.y2 == (("growth", (10, 20)),) and drawn.y2_unit.text(10) == "10.0%"


def test_a_scatter_plot_has_a_point_for_each_row():
    rows = [("a", "x", 5, 1), ("b", "y", 2, 7), ("c", "x", 5, 3)]
    drawn = asked("name team #price #sold", rows, "scatter", x="price", y="sold", series="team")
    assert (drawn.categories, drawn.places) == (("b", "a", "c"), (2, 5, 5))
    assert drawn.series == (("x", (None, 1, 3)), ("y", (7, None, None)))


def test_a_heatmap_has_x_across_and_series_down():
    rows = [("Mon", 10, 4), ("Mon", 9, 1), ("Tue", 10, 2)]
    drawn = asked("weekday #hour #n", rows, "heatmap", x="hour", series="weekday")
    assert (drawn.categories, drawn.series) == (("9", "10"), (("Mon", (1, 4)), ("Tue", (None, 2))))


def test_one_row_of_stages_is_a_funnel():
    drawn = asked("#visits #trials #paid", [(900, 90, 9)], "funnel")
    assert (drawn.categories, drawn.series[0].values) == (
        ("visits", "trials", "paid"),
        (900, 90, 9),
    )


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("~wait", ("2 days 12:00:00", "12:00:00")),  # PostgreSQL and DuckDB
        ("~wait", ("2 12:00:00.000", "0 12:00:00.000")),  # Trino
        ("wait", ("60:00:00", "12:00:00.0000")),  # MySQL
    ],
)
def test_durations_are_charted(column, cells):
    drawn = asked(f"team {column}", zip("ab", cells, strict=True), "bar", y=["wait"])
    assert (drawn.series[0].values, drawn.unit.text(2.5)) == ((2.5, 0.5), "2 d 12 h")


def test_a_waterfall_ends_in_its_total():
    changes = [("start", 100), ("new", 30), ("lost", -50)]
    for rows, totals in ((changes, (3,)), ([*changes, ("end", 80)], (0, 3))):
        drawn = asked("step #amount", rows, "waterfall")
        assert (drawn.series[0].values, drawn.totals) == ((100, 30, -50, 80), totals)
    bars = [{"label": "May", "amount": 9, "is_total": True}, {"label": "East", "amount": -2}]
    drawn = chart(result_of("value #change", [("East", -2)], waterfall=bars))
    assert (drawn.kind, drawn.categories, drawn.totals) == ("waterfall", ("May", "East"), (0,))


@quick(200)
@given(displayed_results())
def test_any_chart_is_well_formed(result):
    if drawn := chart(result):
        assert drawn.title
        assert drawn.kind == "scatter" or len(set(drawn.categories)) == len(drawn.categories) > 0
        assert 0 < len({name for name, _ in drawn.series}) == len(drawn.series)
        for _, values in drawn.series + drawn.y2:
            assert len(values) == len(drawn.categories)
            assert all(value is None or math.isfinite(value) for value in values)
            assert drawn.kind != "pie" or min(values) > 0
