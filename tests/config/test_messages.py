"""The message catalogues, checked against the code."""

import re
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from config.messages import LOCALES, Message, languages, translate
from docmind.service.chat_commands import command_in
from graph.question import Question
from graph.report import topic_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def used():
    keywords = {"Message": (1,), "translate": (2,)}
    return {
        message
        for folder in ("bots", "docmind", "graph", "tools")
        for _, _, message, _, _ in extract_from_dir(ROOT / folder, keywords=keywords)
    }


def fields(text):
    return sorted({name for _, name, _, _ in Formatter().parse(text) if name is not None})


@pytest.mark.parametrize("language", languages()[1:])
def test_a_catalogue_has_each_message_with_its_fields_and_no_other(language, used):
    with (LOCALES / language / "LC_MESSAGES" / "messages.po").open("rb") as file:
        catalogue = {each.id: each.string for each in read_po(file) if each.id and not each.fuzzy}
    assert {english for english, words in catalogue.items() if words} == used
    assert [each for each, words in catalogue.items() if fields(each) != fields(words)] == []


def test_a_language_without_a_catalogue_gets_english_and_braces_stay_text():
    assert translate("ko", "Source: {names}", names="{a}") == "Source: {a}"
    assert Message("Source: {names}").with_fields(names="{a}")("zh") == "来源：{a}"


def test_numbers_in_a_message_are_written_as_in_its_tables():
    shown = Message("Showing {shown:,} of {total:,} columns.").with_fields(shown=5, total=12000)
    assert "12.000" in shown("es") and "12,000" in shown("ja")


@pytest.mark.parametrize("language", languages())
def test_each_command_that_a_message_names_is_a_command(language, used):
    def is_command(text):
        question = Question(id="1", thread_id="t", asker="a", place="p", text=text)
        return bool(command_in(question) or topic_of(text))

    def commands(text):
        return sum(map(is_command, re.findall("`([^`]+)`", text)))

    for english in used:
        given = dict.fromkeys(fields(english), "ab12")
        if count := commands(re.sub(r"{\w+}", "ab12", english)):
            assert commands(translate(language, english, **given)) == count, english
