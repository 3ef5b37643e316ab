import pytest

from bots.rendering.sections import no_chart_note, sections
from graph.answer import Answer
from tests.support.strategies import result_of

ROWS = [("East", 5), ("West", 9), ("North", 2)]
UNSORTED = result_of("region #total", ROWS)
RANKED = result_of("region #total", [("West", 9), ("East", 5), ("North", 2)])
GRID = result_of("region kind #total", [(a, b, 1) for a in "xyz" for b in "pq"])
RECORDS = result_of("#id region #amount", [(7, "East", 5), (3, "West", 9), (4, "North", 2)])
MANY = result_of("name #total", [(f"c{n}", n % 7) for n in range(40)])
TOTAL = result_of("#total", [(16,)])


def asked(**display):
    return result_of("region #total", ROWS, **display)


def kinds(*results):
    found = sections(Answer(text="", results=results))
    return [section.chart and section.chart.kind for section in found]


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (UNSORTED, "bar"),
        (GRID, "bar"),
        (asked(chart={"kind": "pie"}), "pie"),
        (asked(chart={"kind": "none"}), None),
        (RECORDS, None),
        (MANY, None),
        (TOTAL, None),
        (result_of("region #total", []), None),
    ],
)
def test_a_reports_part_has_a_chart_where_one_suits(result, kind):
    [section] = sections(Answer(text="", results=(result,), titles=("Sales",)))
    assert (section.title, section.result) == ("Sales", result)
    assert (section.chart and section.chart.kind) == kind


def test_every_requested_chart_is_drawn_or_else_one_of_the_last_table():
    pie, line = asked(chart={"kind": "pie"}), asked(chart={"kind": "line"})
    assert kinds(RANKED, RANKED) == [None, "bar"]
    assert kinds(RANKED, TOTAL) == [None, None]
    assert kinds(pie, line) == ["pie", "line"]
    assert kinds(pie, RANKED) == ["pie", None]


def test_a_mended_call_replaces_the_first_try():
    broken, mended = asked(chart={"kind": "bar", "y": ["nope"]}), asked(chart={"kind": "bar"})
    for later in (mended, mended.model_copy(update={"sql": "SELECT 2"})):
        answer = Answer(text="East has 5.", results=(broken, later))
        assert [each.result for each in sections(answer)] == [later]
        assert no_chart_note(answer, sections(answer)) is None


def test_a_table_that_was_done_again_is_not_posted_twice():
    first = asked(title="Sales", chart={"kind": "bar"})
    retitled = result_of("region #total", ROWS[:2], title="Sales, two", chart={"kind": "bar"})
    again = result_of("region #total", ROWS[:2], title="Sales")
    for later in (again, retitled.model_copy(update={"inputs": {"r1": first.query}})):
        assert [s.result for s in sections(Answer(text="", results=(first, later)))] == [later]
    assert len(sections(Answer(text="", results=(first, retitled)))) == 2
    # The sentences may still rest on the first.
    assert Answer(text="North has least.", results=(first, again)).shown == (True, True)


def test_a_tools_headings_name_the_chart_and_the_files_keep_the_columns():
    [section] = sections(
        Answer(text="", results=(asked(headings={"total": "Paid"}, chart={"kind": "bar"}),))
    )
    assert (section.chart.y_label, section.result.columns[1].name) == ("Paid", "total")


def test_a_hidden_result_still_gives_its_chart_or_file():
    results = asked(show=False, chart={"kind": "pie"}), TOTAL, asked(show=False, attach="xlsx")
    found = sections(Answer(text="", results=results))
    assert [each.has_table for each in found] == [False, True, False]


def test_earlier_rows_are_shown_only_if_nobody_has_seen_them():
    hidden = asked(show=False, title="Regions")
    answer = Answer(text="West.", recalled=(RANKED, hidden), sources=("sales",))
    assert sections(answer) == [("Regions", hidden, None, True)]


def test_no_table_gets_the_title_of_one_that_has_expired():
    [section] = sections(Answer(text="", results=(TOTAL,), titles=("Gone", "Total")))
    assert section.title == ""
