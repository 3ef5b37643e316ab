"""Whatever the answer, its messages are within Discord's limits and hold all its prose."""

import re
from types import SimpleNamespace

from discord import HTTPException
from hypothesis import given
from hypothesis import strategies as st

from bots.discord.sending.attachments import refusal
from bots.discord.sending.layout import MARK_CHARS, DrawnSection, lay_out, lay_out_reply
from bots.platform import Attachment, Reply
from bots.rendering.prose import prose_of
from bots.rendering.sections import Section, sections
from graph.answer import Answer
from tests.support.discord_rules import length
from tests.support.strategies import answers, prose, quick, result_of

ERRORS = [HTTPException(SimpleNamespace(status=s, reason=""), "") for s in (400, 403, 413)]
CHART = Attachment(name="chart.png", content=b"png")


def plainly(answer):
    return lay_out(answer, [DrawnSection(each) for each in sections(answer)], "native")


def assert_within_limits(pages):
    assert pages
    for page in pages:
        assert page.text.strip() or page.files
        assert len(page.files) <= 10
        assert sum(len(file.content) for file in page.files) <= 10 * 2**20
        whys = [refusal(each, page.files, language) for each in ERRORS for language in ("en", "zh")]
        assert max(length(page.without_files(why).text) for why in whys) + MARK_CHARS <= 2000


def assert_in_order(text, pages):
    shown = iter("".join(page.text for page in pages))
    assert all(letter in shown for letter in re.findall(r"[^\W_]", text))


@quick(40)
@given(answers(), st.sampled_from(["native", "markdown"]), st.sampled_from([None, CHART]))
def test_any_answer(answer, style, chart):
    drawn = [DrawnSection(each, chart) for each in sections(answer)]
    pages = lay_out(answer, drawn, style, ["I am missing: something."])
    assert_within_limits(pages)
    assert sum(page.files.count(CHART) for page in pages) == bool(chart) * len(drawn)
    # Too wide a table in the prose is redrawn as records, which puts its words in another order.
    lines = prose_of(answer).splitlines()
    if style == "markdown" or not any("---" in line for line in lines):
        assert_in_order("\n".join(lines), pages)


@quick(20)
@given(answers(), st.sampled_from(["native", "markdown"]), st.sampled_from("😀*`\\a"))
def test_any_report_has_each_chart_right_under_its_own_title(answer, style, letter):
    drawn = [
        DrawnSection(
            Section(f"Part{n}" + letter * 140, result, None),
            Attachment(name=f"Part{n}", content=b"png"),
        )
        for n, result in enumerate(answer.results * 2)
    ]
    pages = lay_out(answer, drawn, style)
    assert_within_limits(pages)
    for each in drawn:
        [page] = [page for page in pages if each.picture in page.files]
        assert re.findall(r"^\*\*(Part\d+)", page.text, re.M)[-1] == each.picture.name


@quick(30)
@given(prose())
def test_any_reply_to_a_button(text):
    assert_within_limits(lay_out_reply(Reply(text=text, files=(CHART,) * 12)))


def test_each_of_many_large_results_gets_its_table_and_its_file():
    results = [result_of("a b", [(f"r{n}", "x" * 50)] * 100) for n in range(25)]
    pages = plainly(Answer(text="Many.", results=results))
    assert_within_limits(pages)
    assert len({file.name for page in pages for file in page.files}) == 25
    assert all(any(f"| r{n} " in page.text for page in pages) for n in range(25))


def test_large_files_go_in_messages_of_their_own():
    large = result_of("a", [("x" * 60_000,)] * 100)
    pages = plainly(Answer(text="Large.", results=(large, large)))
    assert_within_limits(pages)
    assert [len(page.files) for page in pages] == [1, 1]


def test_stray_backticks_in_the_prose_do_not_swallow_the_table():
    answer = Answer(text="Type ``` to begin.", results=(result_of("a", [(1,), (2,)]),))
    words, table = plainly(answer)
    assert words.text == answer.text and table.text.startswith("```")


def test_no_rows_is_said_in_the_answers_language():
    [page] = plainly(Answer(text="", language="zh", results=(result_of("a", []),)))
    assert page.text == "查询没有返回任何记录。"
