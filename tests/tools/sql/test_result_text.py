import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.strategies import result_of
from tools.results import Column, QueryResult
from tools.sql.result_text import MAX_CHARS, rows_shown, to_markdown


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
    for count in (31, 36, 40):
        assert render([(str(n),) for n in range(count)]).splitlines()[2:] == [
            f"| {n} |" for n in range(count)
        ]
    assert "first 20 and the last 10 of 41 rows." in render([("1",)] * 41)
    assert "more than 100 rows; fetching stopped at the row" in render([("1",)] * 100, 1, True)
    assert "more than 50 rows; fetching stopped at the size" in render([("1",)] * 50, 1, True)
    assert "x" * 3000 + " |" in render([("x" * 3000,)])


def test_a_long_result_shows_both_ends_and_the_range_of_each_column():
    days = [f"2026-{month:02}-{day:02}" for month in (1, 2, 3) for day in range(1, 29)]
    rows = [
        (day, {40: 912, 41: -3, 42: None, 43: "NaN"}.get(n, 99), "a") for n, day in enumerate(days)
    ]
    result = result_of("@day #signups plan", rows)
    text = to_markdown(result, 100)
    assert rows_shown(result) == [*range(20), *range(74, 84)]
    assert "| 2026-01-20 | 99 | a |\n| … | … | … |\n| 2026-03-19 | 99 | a |" in text
    assert text.endswith(
        "In all rows:\n- day: 2026-01-01 to 2026-03-28\n- signups: -3 to 912, 1 NULL\n"
        "- plan: 1 distinct"
    )
    cut = to_markdown(result_of("@day #signups plan", rows, truncated=True), 84)
    assert "| 2026-03-28" not in cut and "fetched rows only" in cut


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from([1, 3, 40, 1600]),
    st.integers(1, 45),
    st.text("a|\n\\员\x01\u2028", max_size=4),
    st.sampled_from([1, 30, 2000]),
)
def test_any_result_fits_with_true_notes(width, height, piece, repeats):
    text = render([(piece * repeats,) * width] * height, width)
    assert len(text) <= MAX_CHARS
    table, _, notes = text.partition("\n\n")
    head, _, *rows = (line for line in table.splitlines() if not line.startswith("| … |"))
    columns = head.count("|") - 1
    assert rows
    told = re.search(rf"first (\d+)(?: and the last (\d+))? of {height} rows", notes)
    assert len(rows) == (sum(map(int, told.groups("0"))) if told else height)
    assert (f"first {columns} of {width} columns" in notes) == (columns < width)
    assert ("cut short" in notes) == ("…" in "".join(rows))
