"""The message catalogues, checked against the code."""

from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from config.messages import LOCALES, Message, languages, translate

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
