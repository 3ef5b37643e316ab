"""Hypothesis strategies for the worst that a database or a model can hand to a renderer."""

from typing import get_args

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from graph.answer import Answer
from tools.display import ChartKind, Display
from tools.results import Column, QueryResult

FORMATS = ("percent", "currency:EUR", "currency:JPY", "number:0", "number:12", "bold")
FAMILY = "👨\u200d👩\u200d👧\u200d👦"
NASTY = (
    *("", " ", "NULL", "|", "\\|", "\\", "`", "``", "```", "~~~", "*a*", "_a_", "a_b", "[a](b)"),
    *("\n", "\r\n", "\r", "\t", "\x1b[31m", "\x07", "\x9b2J", "\u202e", "\u2028", "\u200b"),
    *("@everyone", "@here", "<!channel>", "<@U012>", "<@&123>", "&", "&amp;", "<", ">", "<b>"),
    *("https://example.com/a_b", "[bold red]", "[/]", ":smile:", "$x^2$", "{name}", "%s"),
    *("=1+1", "+1", "-1", "@SUM(A1)", '"', ",", ";", "华东", "智能助手。", "😀", "🇨🇳", "⚠️"),
    *(FAMILY, "e\u0301", "שלום", "1234567.89", "2026-01-12"),
)


def quick(examples: int = 100) -> settings:
    """Seeded, and with no clock that a loaded machine could trip."""
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def texts():
    """What a text cell or a name may hold. PostgreSQL's text has no NUL."""
    anything = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
    return st.lists(st.sampled_from(NASTY) | anything, max_size=4).map("".join)


def numbers():
    return st.one_of(
        st.integers(-(10**12), 10**12).map(str),
        st.decimals(-(10**6), 10**6, places=2).map(str),
        st.sampled_from(["0", "NaN", "Infinity", "-Infinity", "1e+300", "-1.5e-07", "9" * 400]),
    )


def cells(kind="text"):
    if kind == "number":
        return numbers() | st.none()
    if kind == "time":
        moments = st.dates().map(str) | st.datetimes().map(lambda moment: f"{moment}+08")
        return moments | st.sampled_from([None, "infinity", "12:30:00", "-1 days"])
    long = st.builds(lambda text, n: (text or "x") * n, texts(), st.sampled_from([10, 100, 10_000]))
    return st.one_of(texts(), texts(), texts(), st.none(), long)


@st.composite
def results(draw):
    """From no columns to 45 and no rows to 250. A few drawn values repeat, to keep it quick."""
    kinds = st.sampled_from(["text", "number", "time"])
    drawn = draw(st.lists(st.builds(Column, name=texts(), kind=kinds), min_size=1, max_size=4))
    pools = [draw(st.lists(cells(column.kind), min_size=1, max_size=5)) for column in drawn]
    across = draw(st.sampled_from([len(drawn)] * 6 + [0, 21, 45]))
    down = draw(st.sampled_from([3, 1, 2, 5, 0, 12, 31, 250]))
    if any(len(cell or "") > 5000 for pool in pools for cell in pool):
        down = min(down, 2)  # results are capped in bytes too
    wanted = [x % len(drawn) for x in range(across)]
    return QueryResult(
        sql=f"SELECT {draw(texts())}",
        columns=[drawn[x] for x in wanted],
        rows=[[pools[x][y % len(pools[x])] for x in wanted] for y in range(down)],
        truncated=draw(st.sampled_from([False, False, False, True])),
    )


@st.composite
def displayed_results(draw):
    """With any title, format, chart and file that the model could ask for, usable or not."""
    result = draw(results())
    names = st.sampled_from([column.name for column in result.columns] or ["x"])
    chart = st.fixed_dictionaries(
        {"kind": st.sampled_from(get_args(ChartKind))},
        optional={"x": names, "y": names, "series": names, "y2": names},
    )
    display = Display(
        title=draw(st.none() | texts()),
        show=draw(st.sampled_from([True, True, False])),
        formats=draw(st.dictionaries(names, st.sampled_from(FORMATS), max_size=2)),
        chart=draw(st.none() | chart),
        attach=draw(st.sampled_from([None, None, "csv", "xlsx"])),
    )
    return result.model_copy(update={"display": display})


def prose():
    """Markdown of up to some 30,000 characters: sentences, lists, tables, and fences, some open."""
    words = st.sampled_from(["Sales rose. ", "word ", "销售额最高的是华东。", "长", "x", FAMILY])
    run = st.builds(lambda text, n: text * n, words, st.sampled_from([1, 3, 30, 400]))
    line = st.lists(run | texts(), min_size=1, max_size=3).map("".join)
    code = st.builds(lambda text, n: f"{text[:300]}\n" * n, line, st.sampled_from([1, 3, 40]))
    block = st.one_of(
        line,
        line.map("- {0}\n  - {0}".format),
        code.map("```sql\n{}```".format),
        code.map("~~~\n{}~~~".format),
        code.map("```\n{}".format),
        st.builds("| a | b |\n| --- | ---: |\n| {} | {} |".format, texts(), numbers()),
    )
    joint = st.sampled_from(["\n\n", "\n"])
    return st.builds(lambda joint, blocks: joint.join(blocks), joint, st.lists(block, max_size=5))


def answers():
    return st.builds(
        Answer,
        text=prose(),
        language=st.sampled_from(["en", "zh"]),
        results=st.lists(results() | displayed_results(), max_size=3).map(tuple),
        sources=st.lists(texts(), max_size=12).map(tuple),
        unverified=st.lists(numbers(), max_size=2).map(tuple),
        error=st.sampled_from([None, None, None, "The database did not answer."]),
    )


def result_of(columns, rows, *, truncated=False, **display):
    """A result from names such as "region #total @day", where # is a number and @ a time.

    ? is a boolean and ~ an interval. `display` is as the query tool takes it.
    """
    kinds = {"#": "number", "@": "time"}
    types = {"?": "boolean", "~": "interval"}
    return QueryResult(
        sql="SELECT 1",
        columns=[
            Column(name=n.lstrip("#@?~"), kind=kinds.get(n[0], "text"), type=types.get(n[0]))
            for n in columns.split()
        ],
        rows=[[None if cell is None else str(cell) for cell in row] for row in rows],
        truncated=truncated,
        display=Display(**display),
    )
