from hypothesis import given, settings
from hypothesis import strategies as st

from tools.results import Column, QueryResult
from tools.sql.result_text import MAX_CHARS, to_markdown


def render(rows, width=1, truncated=False):
    columns = tuple(Column(name=f"c{n}") for n in range(width))
    return to_markdown(QueryResult(sql="", columns=columns, rows=rows, truncated=truncated), 100)


def test_cells_stay_in_their_places():
    assert render([("a|b\nc", None, "", "NULL")], 4).splitlines() == [
        "| c0 | c1 | c2 | c3 |",
        "| --- | --- | --- | --- |",
        '| a\\|b\\nc | NULL |  | "NULL" |',
    ]


def test_notes_say_what_is_left_out():
    assert render([]).endswith("no rows.")
    assert render([("1",)] * 30).endswith("| 1 |")
    assert render([("1",)] * 31).endswith("first 30 of 31 rows.")
    assert "more than 100 rows; fetching stopped at the row" in render([("1",)] * 100, 1, True)
    assert "more than 50 rows; fetching stopped at the size" in render([("1",)] * 50, 1, True)
    assert "x" * 3000 + " |" in render([("x" * 3000,)])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from([1, 3, 40, 1600]),
    st.integers(1, 35),
    st.text("a|\n\\员\x01\u2028", max_size=4),
    st.sampled_from([1, 30, 2000]),
)
def test_any_result_fits_with_true_notes(width, height, piece, repeats):
    text = render([(piece * repeats,) * width] * height, width)
    assert len(text) <= MAX_CHARS
    table, _, notes = text.partition("\n\n")
    head, _, *rows = table.splitlines()
    columns = head.count("|") - 1
    assert rows
    assert (f"first {len(rows)} of {height} rows" in notes) == (len(rows) < height)
    assert (f"first {columns} of {width} columns" in notes) == (columns < width)
    assert ("cut short" in notes) == ("…" in table)
