import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bots.rendering.prose import fence_tables, prose_of, source_line
from bots.rendering.splitting import split_prose
from bots.rendering.text import utf16_length
from graph.answer import Answer
from tests.support.strategies import FAMILY, answers, prose, quick, result_of

SALES = result_of(
    "#id product #amount @day",
    [
        (10, "智能助手", "1800.00", "2026-03-10 00:00:00+08"),
        (9, "data_hub", "1600.456", None),
        (3, "CRM", "-5.00", "2026-01-02 00:00:00+08"),
    ],
)


def table(*lines):
    header, *rows = (f"| {line} |" for line in lines)
    return "\n".join([header, "|" + "---|" * (header.count("|") - 1), *rows])


@pytest.mark.parametrize(
    ("text", "limit", "parts"),
    [
        ("One.\n\nTwo.\nThree.", 14, ["One.", "Two.\nThree."]),
        ("One two. Three four.", 15, ["One two.", "Three four."]),
        ("第一句。第二句话。", 7, ["第一句。", "第二句话。"]),
        ("销售额为1800.00元", 9, ["销售额为", "1800.00元"]),
        (FAMILY * 3, 25, [FAMILY * 2, FAMILY]),
        ("Look:\n```\na\n\nb\n```", 14, ["Look:", "```\na\n\nb\n```"]),
        ("```sql\naaa\n  bb\n```", 16, ["```sql\naaa\n```", "```sql\n  bb\n```"]),
        ("```\nleft open", 99, ["```\nleft open\n```"]),
        ("```\nSELECT 1```\nDone.", 99, ["```\nSELECT 1\n```\nDone."]),
        ("```one two three four", 18, ["```\none two \n```", "```\nthree four\n```"]),
        (" \n\n", 10, []),
    ],
)
def test_splits_at_the_best_place(text, limit, parts):
    assert split_prose(text, limit) == parts


@quick(150)
@given(prose(), st.sampled_from([60, 300, 2000, 12_000]))
def test_any_prose_arrives_whole_within_the_limit_with_closed_fences(text, limit):
    def measure(part):
        return utf16_length(part) + 4 * part.count("&")

    def words(markdown):
        return re.sub(r"[\s`~]|sql", "", markdown)

    parts = split_prose(text, limit, measure)
    assert all(part.strip() and measure(part) <= limit for part in parts)
    assert words("".join(parts)) == words(text)
    assert sum(part.count(FAMILY) for part in parts) == text.count(FAMILY)
    for part in parts:
        # An open fence would swallow what follows it.
        tokens = MarkdownIt("commonmark", {"html": False}).parse(part + "\n\nafter")
        assert tokens[-1].type == "paragraph_close"


@pytest.mark.parametrize(
    "repeat",
    [
        table("id | product", "10 | 智能助手", "9 | data_hub", "3 | CRM"),
        table("产品 | 金额", "**智能助手** | ¥1,800", "`data_hub` | 1600.46 元", "CRM | -$5"),
        table("product | day", "智能助手 | 2026-03-10", "data_hub | —", "... | ..."),
        table("# | product", "1 | CRM", "2 | data_hub", "3 | 智能助手"),
        "> " + table("id | amount", "10 | 1800.00").replace("\n", "\n> "),
        "```\n" + table("id | amount", "10 | 1800.00") + "\n```",
    ],
)
def test_a_repeated_table_is_removed(repeat):
    answer = Answer(text=f"Before.\n\n{repeat}\n\nAfter.", results=(SALES,))
    assert prose_of(answer) == "Before.\n\nAfter."


def test_a_record_turned_on_its_side_is_a_repeat():
    text = "It is:\n" + table("Field | Value", "Product | CRM", "Amount | 5") + "\nThat is all."
    answer = Answer(text=text, results=(result_of("product #amount", [("CRM", 5)]),))
    assert prose_of(answer) == "It is:\nThat is all."


@pytest.mark.parametrize(
    "own",
    [
        table("product | share", "智能助手 | 53%", "data_hub | 47%"),
        table("product | amount", "CRM | -5.00"),
        table("product | amount", "智能助手 | 1600.46", "data_hub | 1800"),
        table("term | meaning", "ARR | yearly revenue"),
        table("only | a heading"),
    ],
)
def test_a_table_that_says_something_else_is_kept(own):
    assert prose_of(Answer(text=own, results=(SALES,))) == own


def test_earlier_rows_are_not_shown_so_a_table_of_them_stays():
    text = table("id | product", "10 | 智能助手")
    assert prose_of(Answer(text=text, recalled=(SALES,))) == text


def test_an_error_leads_with_a_warning():
    assert prose_of(Answer(text="It failed.", error="timeout")) == "⚠️ It failed."
    assert prose_of(Answer(text="", error="timeout")) == "⚠️ timeout"


def test_tables_are_fenced_and_keep_their_links():
    text = "See:\n" + table("名称 | n", "[a](http://b.c) | 1,200", "**华东** | 5") + "\nDone."
    assert fence_tables(text) == (
        "See:\n```\n"
        "| 名称           |     n |\n"
        "| -------------- | ----- |\n"
        "| a (http://b.c) | 1,200 |\n"
        "| 华东           |     5 |\n"
        "```\nDone."
    )
    assert fence_tables(fence_tables(text)) == fence_tables(text)


@quick(60)
@given(answers())
def test_no_sentence_is_lost_from_any_answer(answer):
    shown = fence_tables(prose_of(answer))
    for words in ("Sales rose", "销售额最高"):
        assert shown.count(words) == answer.text.count(words)
    assert "\x1b" not in shown
    assert "\n" not in (source_line(answer) or "")


@pytest.mark.parametrize(
    ("sources", "language", "line"),
    [
        ((), "en", None),
        (("sales_data", "sales_data"), "en", "Source: sales_data"),
        (("a", "b"), "zh", "来源：a、b"),
        (tuple("abcdefghij"), "en", "Sources: a, b, c, d, e, f, g, h (+2)"),
    ],
)
def test_source_line(sources, language, line):
    assert source_line(Answer(text="", sources=sources, language=language)) == line
