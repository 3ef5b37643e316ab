import pytest

from bots.rendering.sections import sections
from graph.answer import Answer
from tests.support.strategies import result_of

UNSORTED = result_of("region #total", [("East", 5), ("West", 9), ("North", 2)])
GRID = result_of("region kind #total", [(a, b, 1) for a in "xyz" for b in "pq"])
RECORDS = result_of("#id region #amount", [(7, "East", 5), (3, "West", 9), (4, "North", 2)])
MANY = result_of("name #total", [(f"c{n}", n % 7) for n in range(40)])
TOTAL = result_of("#total", [(16,)])


@pytest.mark.parametrize(
    ("topic", "title", "result", "kind"),
    [
        ("report: sales", "Sales by region", UNSORTED, "bar"),
        ("report: sales", "Sales by region and kind", GRID, "bar"),
        ("report: sales, with pie charts", "Sales by region", UNSORTED, "pie"),
        ("report: sales, no charts", "Sales by region", UNSORTED, None),
        ("report: sales", "The latest records", UNSORTED, None),
        ("report: sales", "Sales", RECORDS, None),
        ("report: sales", "Sales by customer", MANY, None),
        ("report: sales", "Total sales", TOTAL, None),
        ("report: sales", "Chart sales", result_of("region #total", []), None),
    ],
)
def test_a_reports_part_has_a_chart_where_one_suits(topic, title, result, kind):
    [section] = sections(topic, Answer(text="", results=(result,), titles=(title,)))
    assert (section.title, section.result) == (title, result)
    assert (section.chart and section.chart.kind) == kind


def test_a_plain_answer_has_one_chart_at_most_on_the_result_that_it_shows():
    answer = Answer(text="", results=(UNSORTED, UNSORTED, TOTAL))
    assert [bool(each.chart) for each in sections("Chart it", answer)] == [False, True, False]
    assert sections("Sales?", answer) == [("", each, None) for each in answer.results]


def test_earlier_rows_give_a_chart_but_no_table():
    answer = Answer(text="", recalled=(UNSORTED,))
    [section] = sections("As a pie", answer)
    assert (section.result, section.chart.kind) == (None, "pie")
    assert sections("Which is top?", answer) == []


def test_no_table_gets_the_title_of_one_that_has_expired():
    [section] = sections("report: x", Answer(text="", results=(TOTAL,), titles=("Gone", "Total")))
    assert section.title == ""
