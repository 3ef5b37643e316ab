import html
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bots.rendering.prose import prose_of
from bots.slack.sending import layout
from graph.answer import Answer, Step
from graph.question import Question
from tests.support import strategies
from tests.support.slack_rules import blocks_of, buttons_of, check_message, pings, shown
from tests.support.strategies import quick, result_of
from tools.display import Display

STEPS = (Step(node="agent", state="analyzing"),)
STYLES = st.sampled_from(["native", "markdown"])


def question_of(text="sales?"):
    return Question(id="q", thread_id="t", asker="U", place="C", text=text)


def rendered(answer, style="native"):
    """As blocks and as plain text, each checked against Slack's rules, and the files of each."""
    messages = layout.answer_messages(question_of(), answer, style)
    texts, plain_files = layout.as_plain(messages)
    rich, plain = [message.content for message in messages], [{"text": text} for text in texts]
    for message in rich + plain:
        check_message(message)
        assert not pings(message)
    files = [file for message in messages for file in message.files]
    return rich, plain, [file.name for file in files], [file.name for file in plain_files]


def in_order(wanted, text):
    """Whether every letter and digit of `wanted` is in `text`, in order."""
    remaining = iter(text)
    return all(letter in remaining for letter in wanted if letter.isalnum())


@quick(35)
@given(strategies.answers(), STYLES)
def test_any_answer_is_within_the_limits_and_cannot_ping(answer, style):
    rich, *_ = rendered(answer.model_copy(update={"steps": STEPS}), style)
    assert [bool(buttons_of(message)) for message in rich] == [False] * (len(rich) - 1) + [True]


@quick(25)
@given(strategies.prose())
@example("&<>" * 5000)
@example("@here " * 3000)
@example("😀a" * 7000)
@example("\n".join(f"# Heading {number}\ntext\n\n---" for number in range(80)))
def test_no_prose_is_lost(text):
    answer = Answer(text=text)
    rich, plain, *_ = rendered(answer, "markdown")
    assert in_order(prose_of(answer), "".join(map(shown, rich)))
    unlabelled = re.sub("```[\\w+-]+\n", "", prose_of(answer))  # plain text names no language
    assert in_order(unlabelled, html.unescape("".join(map(shown, plain))))


@quick(60)
@given(strategies.results())
def test_a_table_has_every_row_and_column_or_comes_with_a_note_and_the_csv(result):
    result = result.model_copy(update={"display": Display(chart={"kind": "none"})})
    [message], _, files, _ = rendered(Answer(text="", results=(result,)))
    lines = [line for table in blocks_of(message, "table") for line in table["rows"]]
    if not (result.rows and result.columns):
        assert blocks_of(message, "context") and not lines
    elif (len(lines) - 1, len(lines[0])) != (len(result.rows), len(result.columns)):
        assert blocks_of(message, "context") and files == ["result.csv"]


@quick(40)
@given(strategies.prose(), strategies.texts())
def test_an_echo_and_a_status_line_fit_and_cannot_ping(text, name):
    for message in layout.echo(question_of(text), name), layout.status(question_of(), text):
        check_message(message)
        assert not pings(message)


@quick(60)
@given(
    st.lists(st.tuples(strategies.texts(), strategies.cells("number")), min_size=1, max_size=25),
    st.sampled_from(["bar", "pie", "line", "area", "funnel"]),
)
def test_any_chart_is_one_that_slack_accepts_or_a_picture(rows, kind):
    result = result_of("name #total", [*rows, ("last", 1)], chart={"kind": kind})
    rich, _, files, plain_files = rendered(Answer(text="x", results=(result,)))
    native = any(blocks_of(message, "data_visualization") for message in rich)
    assert ("chart.png" in plain_files) == (native or "chart.png" in files)
    assert not (native and "chart.png" in files)


@quick(20)
@given(
    st.lists(st.tuples(strategies.texts(), strategies.results()), min_size=1, max_size=4), STYLES
)
@example([("😀@here" * 60, result_of("a", [("x",)])), (" ", result_of("a", []))], "native")
def test_any_report_is_within_the_limits_and_cannot_ping(parts, style):
    titles, results = zip(*parts, strict=True)
    *_, files, plain_files = rendered(Answer(text="x", results=results, titles=titles), style)
    assert len(set(files)) == len(files) and len(set(plain_files)) == len(plain_files)


def test_a_report_keeps_each_title_with_its_table_and_chart():
    results = [result_of("name #total", [("a", n), ("b", 9), ("c", 2)]) for n in range(5)]
    titles = [f"Part {n}" for n in range(5)]
    rich, plain, _, pictures = rendered(Answer(text="All.", results=results, titles=titles))
    part = ["header", "table", "data_visualization"]
    kinds = [[block["type"] for block in message["blocks"]] for message in rich]
    assert kinds == [["markdown", *part, *part], part * 2, part]
    for messages in rich, plain:
        found = re.findall(r"Part (\d).*?a +\| +(\d)", "\n".join(map(shown, messages)), re.DOTALL)
        assert found == [(str(n), str(n)) for n in range(5)]
    assert pictures == [f"chart-{n}.png" for n in range(1, 6)]


@pytest.mark.parametrize(("months", "native"), [((1, 2, 3, 4), True), ((1, 2, 3, 9), False)])
def test_a_gap_in_time_is_drawn_to_scale(months, native):
    result = result_of("@month #total", [(f"2026-{month:02}-01", month) for month in months])
    [message], _, files, _ = rendered(Answer(text="x", results=(result,)))
    assert (bool(blocks_of(message, "data_visualization")), bool(files)) == (native, not native)


@pytest.mark.parametrize("style", ["native", "markdown"])
@pytest.mark.parametrize("rows", [1, 90])
def test_every_one_of_many_results_is_shown(style, rows):
    results = [result_of("a b", [(f"result{n}x", "y" * 60)] * rows) for n in range(60)]
    rich, plain, *_ = rendered(Answer(text="Many.", results=results), style)
    for messages in rich, plain:
        found = re.findall(r"result(\d+)x", "".join(map(shown, messages)))
        assert list(dict.fromkeys(found)) == [str(n) for n in range(60)]


def test_rows_that_only_the_native_table_had_room_for_are_attached_to_plain_text():
    result = result_of("a b", [(f"row {number}", "x" * 50) for number in range(99)])
    _, plain, files, plain_files = rendered(Answer(text="All.", results=(result,)))
    assert (files, plain_files) == ([], ["result.csv"])
    assert "of 99 rows" in shown(plain[-1])


def test_an_empty_answer_still_makes_a_message():
    rich, plain, *_ = rendered(Answer(text=" \n"))
    assert len(rich) == len(plain) == 1


@pytest.mark.parametrize(
    ("result", "explained"),
    [
        (result_of("region", [("east",), ("west",)], chart={"kind": "bar"}), True),
        (result_of("region", [("east",), ("west",)]), False),
        (result_of("region #total", [("east", "2"), ("west", "1")], chart={"kind": "bar"}), False),
        (result_of("region", [], chart={"kind": "bar"}), False),
    ],
)
def test_a_chart_that_the_rows_cannot_make_is_explained(result, explained):
    [message], *_ = rendered(Answer(text="Here.", results=(result,)))
    assert ("make no chart" in shown(message)) is explained


def test_cells_read_well_and_sort_as_numbers():
    rows = [(2026, "1097163.000000", "0.125", "1 day 12:00:00", "f"), (7, None, "NaN", None, "t")]
    result = result_of("#id #paid #churn ~wait ?open", rows, formats={"churn": "percent"})
    [message], *_ = rendered(Answer(text="x", results=(result,)))
    _, first, second = blocks_of(message, "table")[0]["rows"]
    assert [(cell["text"], cell.get("value")) for cell in first] == [
        ("2026", 2026),
        ("1,097,163.00", 1097163),
        ("12.5%", 0.125),
        ("1 d 12 h", 129600),
        ("no", None),
    ]
    assert [cell["type"] for cell in second] == ["raw_number", *["raw_text"] * 4]


@pytest.mark.parametrize("rows", [2, 500])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_file_that_was_asked_for_is_attached_once(kind, rows):
    result = result_of("a b", [("x", "y")] * rows, attach=kind)
    *_, files, plain_files = rendered(Answer(text="Here.", results=(result,)))
    assert files == plain_files == [f"result.{kind}"]


@pytest.mark.parametrize(
    ("chart", "native"),
    [
        ({"kind": "bar"}, True),
        ({"kind": "area", "y": ["a"]}, True),
        ({"kind": "stacked_bar"}, False),
        ({"kind": "bar", "y2": ["b"]}, False),
        ({"kind": "scatter"}, False),
        ({"kind": "heatmap"}, False),
    ],
)
def test_slack_draws_only_the_kinds_that_it_has(chart, native):
    result = result_of("name #a #b", [("x", 1, 2), ("y", 3, 4)], chart=chart)
    [message], _, files, _ = rendered(Answer(text="x", results=(result,)))
    drawn = [each["chart"]["type"] for each in blocks_of(message, "data_visualization")]
    assert (drawn, files) == (([chart["kind"]], []) if native else ([], ["chart.png"]))
