"""Long rows behind a chart with series are posted as a grid, if that loses nothing."""

from bots.rendering.tables.cross_table import cross_table
from bots.rendering.tables.layout import markdown_table
from tests.support.strategies import result_of

STACKED = {"kind": "stacked_bar", "x": "quarter", "y": "paid", "series": "segment"}


def lines(result):
    return markdown_table(cross_table(result, "en"), "en", max_chars=2000).text.splitlines()


def test_each_series_gets_a_column_in_the_measures_format():
    rows = [("Q1", "SMB", 1500), ("Q1", "Large", 20), ("Q2", "Large", 30)]
    result = result_of(
        "quarter segment #paid", rows, chart=STACKED, formats={"PAID": "currency:USD"}
    )
    header, _, *body = lines(result)
    assert header == "| quarter | SMB | Large |"
    assert body == ["| Q1 | $1,500.00 | $20.00 |", "| Q2 | NULL | $30.00 |"]


def test_a_heatmap_keeps_its_way_round_and_what_is_true_of_a_whole_row():
    chart = {"kind": "heatmap", "x": "week", "y": "kept", "series": "cohort"}
    rows = [("May", 40, 10, 7), ("May", 40, 2, 9), ("June", 50, 2, 8)]
    header, _, may, _ = lines(result_of("cohort #size #week #kept", rows, chart=chart))
    assert (header, may) == ("| cohort | size | week 2 | week 10 |", "| May | 40 | 9 | 7 |")


def test_rows_stay_long_where_a_grid_would_lose_or_confuse_something():
    def long(*segments, columns="quarter segment #paid", **more):
        rows = [("Q1", each, n, n)[: len(columns.split())] for n, each in enumerate(segments)]
        return result_of(columns, rows, chart=STACKED, **more)

    for result in (
        long("a", "b", columns="quarter segment #paid #orders"),
        long("a", "b", truncated=True),
        long("a", "b", attach="csv"),
        long("a", None),
        long("a", "a"),
        long("a", "Quarter"),
        long(*"abcdefghi"),
    ):
        assert cross_table(result, "en") is result
