import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bots.rendering.sections import sections
from graph.answer import Answer
from tests.support.strategies import quick, result_of, results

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


def chart(question, result):
    return sections(question, Answer(text="", results=(result,)))[0].chart


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Chart sales by region", "bar"),
        ("Can you plot sales?", "bar"),
        ("draw that as a pie", "pie"),
        ("turn the bar chart into a pie", "pie"),
        ("Not a pie chart, a line graph please", "line"),
        ("用饼图显示各区域销售额", "pie"),
        ("画个图看看", "bar"),
        ("不要饼图，换成折线图", "line"),
        ("分别画出各区域的销售额", "bar"),
        ("Sales by region", None),
        ("Apple pie sales by product line", None),
        ("List the chart of accounts", None),
        ("Who owns plot 12?", None),
        ("各区域的图书销量", None),
        ("可视化平台的销售额", None),
        ("各区域动画图书的销量", None),
    ],
)
def test_understands_what_was_asked_for(question, kind):
    assert getattr(chart(question, UNSORTED), "kind", None) == kind


@pytest.mark.parametrize(
    "no",
    ["no chart", "don't draw a graph", "without a bar chart", "table only", "不要图", "别画图"],
)
def test_no_chart_means_none(no):
    assert chart("Top regions", RANKED).kind == "bar"
    assert chart(f"Top regions, {no}", RANKED) is None


@pytest.mark.parametrize(
    ("question", "result"),
    [
        ("查询最新三条销售记录", LATEST),
        ("Top three sales", LATEST),
        ("The latest three sales", result_of("product #amount", [("A", 3), ("B", 2), ("C", 1)])),
        ("Sales", result_of("@day #amount", [(f"2026-03-{d}", d) for d in (10, 11, 19, 25)])),
        ("Top customers", result_of("name #customer_id", [("A", 3), ("B", 2), ("C", 1)])),
        ("Chart it", result_of("name #id #zip", [("A", 3, 9), ("B", 2, 8)])),
        ("Chart it", result_of("#count", [(42,)])),
        ("Chart it", result_of("name #n", [])),
        ("Chart it", result_of("name #n", [("A", None), ("B", "NaN")])),
    ],
)
def test_records_ids_and_lone_values_are_not_charted(question, result):
    assert chart(question, result) is None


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
    drawn = chart("Sales", result_of(f"{columns} #total", [(*time, 5) for time in times]))
    assert (drawn.kind, drawn.categories) == ("line", tuple(categories.split()))


def test_long_format_is_pivoted_and_gaps_stay_gaps():
    rows = [("01", "E", 1), ("01", "W", 2), ("02", "E", "NaN"), ("03", "E", -4), ("03", "W", 5)]
    drawn = chart("Sales", result_of("month region #total", [(f"2026-{m}", *r) for m, *r in rows]))
    assert drawn.series == (("E", (1, None, -4)), ("W", (2, None, 5)))


def test_measures_of_different_scale_do_not_share_an_axis():
    result = result_of("region #orders #revenue", [("A", 3, 9000), ("B", 5, 100), ("C", 4, 700)])
    assert chart("Chart revenue", result).series == (("revenue", (9000, 100, 700)),)


def test_the_title_says_what_is_left_out():
    rows = [(f"c{n}", 100 - n) for n in range(57)]
    drawn = chart("Top customers", result_of("name #total", rows))
    assert (drawn.title, len(drawn.categories)) == ("total by name (first 20 of 57)", 20)
    capped = result_of("name #total", rows[:5], truncated=True)
    assert chart("Top customers", capped) is None
    drawn = chart("pie chart", capped)
    assert (drawn.kind, drawn.title) == ("bar", "total by name (partial data)")


def test_a_pie_adds_up_to_the_whole_once():
    rows = [(f"c{n}", n) for n in range(1, 9)]
    drawn = chart("pie chart", result_of("name #total", [*rows, (None, 36)]))
    assert drawn.categories == ("c8", "c7", "c6", "c5", "c4", "3 others")
    assert sum(drawn.series[0].values) == 36


@pytest.mark.parametrize("odd", [-1, None])
def test_what_cannot_be_a_share_gets_bars(odd):
    assert chart("pie chart", result_of("name #total", [("a", 5), ("b", odd)])).kind == "bar"


def test_earlier_rows_are_charted_only_on_request():
    answer = Answer(text="", recalled=(RANKED,))
    assert sections("Draw that as a pie", answer)[0].chart.kind == "pie"
    assert sections("Which is top?", answer) == []


@quick()
@given(results(), st.sampled_from(["pie chart", "line chart", "bar chart", "top trend"]))
def test_any_chart_is_well_formed(result, question):
    if drawn := chart(question, result):
        assert 0 < len(drawn.title) <= 50
        assert len(set(drawn.categories)) == len(drawn.categories) > 0
        assert 0 < len({name for name, _ in drawn.series}) == len(drawn.series) <= 6
        for _, values in drawn.series:
            assert len(values) == len(drawn.categories)
            assert all(value is None or math.isfinite(value) for value in values)
            assert drawn.kind != "pie" or min(values) > 0
