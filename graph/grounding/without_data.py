"""Checks replies that rest on no rows: a question to the person, and a reply after failures."""

import re

from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.prose import CLAUSE_END

_SENTENCE = re.compile(r".+?(?:[?？。！\n]|[.!](?=\s)|\Z)", re.DOTALL)
# A small whole number or a year, as in "the last 30 days, or 2025?".
_PROPOSED = re.compile(r"(?<![\w.,:/$€£¥-])(?:\d{1,3}|20\d\d)(?![\d%:/-]|[.,]\d)", re.ASCII)
_COMPARISONS = [e for kind in (*words.DIRECTIONS.values(), *words.EXTREMES.values()) for e in kind]
# Advice, or word of a time limit, states nothing about the data: "Try a shorter period."
_OF_THE_ATTEMPT = re.compile(
    r"^\W*(?:please |or |you (?:can|could) )?(?:(?:re)?try|ask)\b|^\W*(?:请(?!求|假)|建议)"
    r"|\b(?:time limit|maximum time)\b"
)
_QUOTED_VALUE = re.compile(r"(?<!\w)'((?:[^'\n]|''){2,})'")


def without_proposed_numbers(text: str) -> str:
    """Blanks the periods and limits that a question proposes. Positions stay as they were."""
    return "".join(
        _PROPOSED.sub(lambda found: " " * len(found[0]), each) if _asks(each) else each
        for each in _SENTENCE.findall(text)
    )


def questions_in(text: str) -> str:
    return "".join(filter(_asks, _SENTENCE.findall(text)))


def states_data(reply: str, schema: str, known: str) -> bool:
    """Whether a statement in the reply holds a figure, a comparison or a stored value.

    `known` is the question and the errors. Repeating their numbers and names claims nothing.
    """
    stated = " ".join(each for each in _SENTENCE.findall(reply) if not _asks(each))
    numbers = set(_PROPOSED.findall(known))
    stated = _PROPOSED.sub(lambda found: "" if found[0] in numbers else found[0], stated)
    values = {each.replace("''", "'") for each in _QUOTED_VALUE.findall(schema)}
    clauses = (
        each for each in CLAUSE_END.split(stated.lower()) if not _OF_THE_ATTEMPT.search(each)
    )
    if re.search(r"\d", stated) or any(e.search(each) for each in clauses for e in _COMPARISONS):
        return True
    return any(
        value.casefold() not in known.casefold()
        and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", stated, re.ASCII)
        for value in values
    )


def _asks(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))
