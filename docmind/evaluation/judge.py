"""Decides whether an answer is right, by comparing it with the gold results."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import compress
from typing import NamedTuple

from docmind.evaluation.compare import matches
from docmind.evaluation.gold import Gold
from graph.answer import Answer
from tools.results import QueryResult

_NUMBER = re.compile(r"(?<![\d.A-Za-z])-?\d+(?:,\d{3})*(?:\.\d+)?")


class Verdict(NamedTuple):
    """Whether an answer is right, and the reason."""

    correct: bool
    why: str


def judged_result(answer: Answer) -> QueryResult | None:
    """The last result that people see, which a hidden look-up may have followed."""
    shown = list(compress(answer.results, answer.shown))
    return shown[-1] if shown else None


def judge(answer: Answer, golds: Sequence[Gold]) -> Verdict:
    if result := judged_result(answer):
        if any(matches(result, *gold) for gold in golds):
            return Verdict(True, "the last result matches")
        return Verdict(False, "the last result differs")
    if answer.error or not answer.recalled:
        return Verdict(False, "no result")
    if any(_recalls(answer, gold) for gold in golds):
        return Verdict(True, "stated from earlier rows")
    return Verdict(False, "ran no query, and the earlier rows and the words do not show the answer")


def _recalls(answer: Answer, gold: Gold) -> bool:
    """Whether an answer that ran no query states the gold values. Earlier rows are not enough."""
    result = gold.result
    said = {Decimal(each.replace(",", "")) for each in _NUMBER.findall(answer.text)}
    if len(result.rows) == len(result.columns) == 1 and result.columns[0].kind == "number":
        return len(said) == 1 and _has_number(said, result.rows[0][0] or "")
    stated = [
        _has_number(said, cell) if column.kind == "number" else _has_words(answer.text, cell)
        for row in result.rows
        for column, cell in zip(result.columns, row, strict=True)
        if cell
    ]
    return bool(stated) and all(stated) and matches(answer.recalled[-1], *gold)


def _has_number(said: set[Decimal], cell: str) -> bool:
    try:
        number = Decimal(cell)
        return number in said or round(number, 2) in said
    except InvalidOperation:
        return False


def _has_words(text: str, cell: str) -> bool:
    return bool(re.search(rf"(?<![a-z\d]){re.escape(cell)}(?![a-z\d])", text, re.IGNORECASE))
