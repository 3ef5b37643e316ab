import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from bots.rendering.tables.layout import MAX_LONE_CELL, fit, markdown_table, monospace_table
from bots.rendering.text import utf16_length
from tests.support.strategies import FAMILY, quick, result_of, results
from tools.presentation.cells import readable_rows

ROOM = {"max_rows": 20, "max_columns": 20, "max_chars": 10_000}
LEAD = "x" * (MAX_LONE_CELL - 10)


def test_aligns_by_display_width_with_numbers_to_the_right():
    result = result_of("region #total", [("华东", "1800.00"), ("😀", -5), ("", None), ("NULL", 0)])
    assert monospace_table(result, "en", max_chars=2000) == (
        "```\n"
        "| region |    total |\n"
        "| ------ | -------- |\n"
        "| 华东   | 1,800.00 |\n"
        "| 😀     |    -5.00 |\n"
        "|        |     NULL |\n"
        '| "NULL" |     0.00 |\n'
        "```",
        None,
        True,
    )


def test_a_wide_table_of_several_rows_is_cut_into_panels_that_repeat_its_labels():
    result = result_of("team #revenue #refunds", [("a", 1, 2), ("b", 3, 4), ("c", 5, 6)])
    text = monospace_table(result, "en", max_chars=2000, max_width=20).text
    first, second = map(str.splitlines, text.strip("`\n").split("\n\n"))
    assert (first[0], first[-1]) == ("| team | revenue |", "| c    |       5 |")
    assert (second[0], second[-1]) == ("| team | refunds |", "| c    |       6 |")


def test_a_wide_table_becomes_one_record_under_another():
    result = result_of("#id 名称", [(1, "a" * 20), (2, "b\nc")])
    table = monospace_table(result, "en", max_chars=2000, max_width=20)
    assert table.text.splitlines()[1:-1] == [
        "id   | 1",
        "名称 | " + "a" * 20,
        "-----+---------",
        "id   | 2",
        "名称 | b ↵ c",
    ]
    assert table.complete


@pytest.mark.parametrize(
    ("rows", "truncated", "language", "note"),
    [
        (57, False, "en", "Showing 20 of 57 rows."),
        (57, False, "zh", "总计 57 行，显示前 20 行。"),
        (10_000, True, "en", "Showing 20 of more than 10,000 rows."),
        (3, True, "en", "Showing 3 of more than 3 rows."),
    ],
)
def test_says_how_many_rows_are_left_out(rows, truncated, language, note):
    result = result_of("#n", [(n,) for n in range(rows)], truncated=truncated)
    assert monospace_table(result, language, max_chars=2000)[1:] == (note, False)


@pytest.mark.parametrize(
    ("result", "note"),
    [
        (result_of("a", []), "no rows"),
        (result_of("", [(), ()]), "no columns (rows: 2)"),
        (result_of("a", [], truncated=True), "too large to fetch"),
    ],
)
def test_with_nothing_to_draw_there_is_only_a_note(result, note):
    table = markdown_table(result, "en", max_chars=2000)
    assert (table.text, table.complete) == ("", True)
    assert note in table.note


def test_forty_columns():
    result = result_of(" ".join(f"#c{n}" for n in range(40)), [range(40)] * 2)
    assert fit(result, "en", **ROOM)[2:] == ("Showing 20 of 40 columns.", False)
    table = monospace_table(result, "en", max_chars=2000)
    assert table.complete
    assert table.text.count("c39 | 39") == 2


def test_a_huge_cell_does_not_push_out_the_other_rows():
    result = result_of("name body", [("a", "x" * 100_000), ("b", "short")])
    table = monospace_table(result, "en", max_chars=2000)
    assert "x…" in table.text and "short" in table.text
    assert table[1:] == ("Long values are shortened (…).", False)


@pytest.mark.parametrize(
    ("column", "cell", "shown"),
    [
        ("#n", "1" * (MAX_LONE_CELL + 1), "…"),
        ("t", f"{LEAD}owes 1,234,567.89", f"{LEAD}owes…"),
        ("t", f"{LEAD}is -1.2345e+300", f"{LEAD}is…"),
        ("t", f"{LEAD}abcde{FAMILY}", f"{LEAD}abcde…"),
        ("t", "", "—"),
    ],
    ids=["number", "amount", "exponent", "emoji", "empty"],
)
def test_cells_are_never_cut_inside_a_number_or_a_character(column, cell, shown):
    assert fit(result_of(column, [(cell,)]), "en", **ROOM).rows == ((shown,),)


@quick()
@given(results(), st.integers(0, 4000), st.integers(10, 200))
def test_any_monospace_table_fits_is_aligned_and_keeps_its_fence(result, limit, width):
    def measure(text):
        return utf16_length(text) + 4 * text.count("&")

    table = monospace_table(result, "en", max_chars=limit, max_width=width, measure=measure)
    assert measure(table.text) <= limit
    assert table.note or (table.text and table.complete)
    if table.text:
        first, *lines, last = table.text.splitlines()
        assert first == last == "```" and table.text.count("```") == 2
        assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]", table.text)
        if len(lines) > 1 and re.fullmatch(r"(\| -+ )+\|", lines[1]):
            for panel in map(str.splitlines, "\n".join(lines).split("\n\n")):
                assert wcswidth(panel[1]) <= width
                assert {wcswidth(line) for line in panel} == {len(panel[1])}


@quick()
@given(results(), st.integers(0, 4000))
def test_any_markdown_table_parses_as_plain_cells(result, limit):
    table = markdown_table(result, "en", max_chars=limit)
    assert utf16_length(table.text) <= limit
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table.text)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert all(child.type == "text" for cell in cells for child in cell)
    if table.text and table.complete:
        read = ["".join(child.content for child in cell) for cell in cells]
        real = [cell for row in readable_rows(result, "en") for cell in row]
        for shown, cell in zip(read[len(result.columns) :], real, strict=True):
            if cell and cell.isprintable() and cell.strip() != "NULL":
                assert shown == cell.strip()


@quick()
@given(results(), st.integers(0, 10_000), st.integers(1, 99))
def test_any_grid_fits_and_is_truthful(result, limit, max_rows):
    grid = fit(result, "en", max_rows=max_rows, max_columns=20, max_chars=limit)
    cells = [cell for line in (grid.columns, *grid.rows) for cell in line]
    assert all(0 < len(cell) <= MAX_LONE_CELL for cell in cells)
    assert sum(map(utf16_length, cells)) <= limit
    assert len(grid.rows) <= max_rows and len(grid.columns) <= 20
    if grid.rows and len(grid.rows) < len(result.rows):
        assert f"Showing {len(grid.rows)} of" in grid.note and not grid.complete
    if grid.rows and len(grid.columns) < len(result.columns):
        assert f"{len(grid.columns)} of {len(result.columns)} columns" in grid.note
    for shown_row, row in zip(grid.rows, result.rows, strict=False):
        for shown, cell, column in zip(shown_row, row, result.columns, strict=False):
            if column.kind == "number" and re.search(r"\d", shown):
                assert float(shown.replace(",", "")) == float(cell)
