"""Finds where an answer names a result's rows.

People do not copy labels exactly. They write "contractors" for `Contracter`, "March" for
`2026-03-01` and "日本" for `JP`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from difflib import get_close_matches
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from graph.grounding.numbers.data.cells import Period
from graph.grounding.numbers.data.series import Rows
from graph.grounding.numbers.data.tables import IndexedResult, grouped
from graph.grounding.numbers.linking.names import pattern_of, synonyms, words_of
from graph.grounding.numbers.text.dates import ranges
from graph.grounding.numbers.text.periods import NamedPeriod

_LANGUAGES = ("en", "zh", "ja", "es", "de", "fr")
_WORD = re.compile(r"[a-zà-ÿ]+|[^\W\d_a-zà-ÿ]+", re.IGNORECASE)
_LETTER = "[0-9A-Za-zÀ-ÿ]"
# These labels are also everyday words, so seeing one does not show that its row is meant.
_EVERYDAY = re.compile(
    r"a|i|t|f|no|yes|true|false|all|total|others?|none|new|high|low|top|average|first|last|over"
    r"|before|after|[a-z][+-]|up|down|on|off|in|out|and|the|for|of|合计|总计|其他|[^\x00-\x7f]",
    re.IGNORECASE,
)
_WEEKDAYS = [
    rf"{name}day|(?:周|星期)[{han}](?![天周个共度均])"
    for name, han in zip(
        ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun"), "一二三四五六日", strict=True
    )
]
_DENIED = re.compile(r"(?:\b(?:non?|not|without)[ -](?:[a-z]+[ -])?|[非未无没不]\w{0,2})$")
_ALSO = {"GB": ("UK", "Britain"), "US": ("USA", "U.S."), "HKD": ("港币",), "GBP": ("sterling",)}
_SIGNS = {"+": r"(?:\+|plus)", "&": "(?:&|and)"}
_MOST_PER_LABEL = 50


class Mention(NamedTuple):
    """Words in the answer that name some rows of a result."""

    start: int
    end: int
    column: int
    rows: Rows
    sure: bool  # An unsure mention can support a number, but never counts against one.


def mentions_of(table: IndexedResult, text: str, periods: list[NamedPeriod]) -> list[Mention]:
    """Every mention of the rows that the model saw, in the order of the text."""
    found: list[Mention] = []
    written = set(re.findall(r"[a-z]\w{3,}", text[:5000].lower()))
    for index, labels in table.labels.items():
        if index in table.periods:
            found += _of_periods(index, table.periods[index], text, periods)
        elif set(labels.values()) == {"t", "f"}:
            found += _of_flags(
                index, table.result.columns[index].name, grouped(labels.items()), text
            )
        else:
            rows = grouped(labels.items())
            # The model may have read elsewhere of a row that it was not shown here.
            known = {k: v for k, v in rows.items() if v & table.seen or k.lower() in written}
            found += _of_labels(index, known, text)
    for span in list(ranges(text))[:_MOST_PER_LABEL]:  # "10–11 am" is not 11 am.
        found = [e._replace(sure=False) if span.start < e.start < span.end else e for e in found]
    # In "New York", the label "York" is not mentioned.
    found.sort(key=lambda each: (each.start, -each.end))
    kept: list[Mention] = []
    longest: dict[int, Mention] = {}
    for each in found:
        last = longest.get(each.column)
        if last is None or each.end > last.end or each[:2] == last[:2]:
            kept.append(each)
            longest[each.column] = each
    return kept


def rows_named(mentions: Iterable[Mention]) -> Rows:
    """The rows that fit the most of the mentions: "East in March" names one row, not many."""
    fits = Counter(row for row, _ in {(row, each.column) for each in mentions for row in each.rows})
    most = max(fits.values(), default=0)
    return frozenset(row for row, count in fits.items() if count == most)


def _of_labels(index: int, rows: dict[str, Rows], text: str) -> Iterator[Mention]:
    uses = Counter(word for label in rows for word in set(_WORD.findall(label.lower())))
    lower = text.lower()
    written = set(_WORD.findall(lower[:5000])) - set(uses)
    labels = list(rows)
    shared = _shared_start(labels), _shared_start([each[::-1] for each in labels])
    for label, its_rows in rows.items():
        for form, sure in _forms(label, labels, uses, written, shared).items():
            if re.split(r"[\W_]|(?<=\d)(?=\D)", form.lower())[0] not in lower:
                continue
            for match in list(_pattern(form).finditer(text))[:_MOST_PER_LABEL]:
                # A word of a longer name is an everyday word, unless it keeps its capital.
                is_name = form == label or " " not in label or match[0][0] == form[0]
                yield Mention(*match.span(), index, its_rows, sure and is_name)


def _of_flags(index: int, name: str, rows: dict[str, Rows], text: str) -> Iterator[Mention]:
    """For a column such as `is_member`, "members" names one row and "non-members" the other."""
    lower = "".join(character.lower()[0] for character in text)
    for word in [each for each in words_of(name) if each not in ("has", "was")][-1:]:
        for match in list(pattern_of(word).finditer(lower))[:_MOST_PER_LABEL]:
            denied = _DENIED.search(lower, max(0, match.start() - 24), match.start())
            yield Mention(
                (denied or match).start(), match.end(), index, rows["f" if denied else "t"], False
            )


def _shared_start(labels: list[str]) -> int:
    """How many characters all the labels begin with."""
    return len([*takewhile(lambda each: len(set(each)) == 1, zip(*labels, strict=False))])


def _forms(
    label: str, labels: list[str], uses: Counter[str], written: set[str], shared: tuple[int, int]
) -> dict[str, bool]:
    """The ways to write a label, each with whether it surely means that label."""
    if not any(character.isalnum() for character in label):
        return {}
    forms = {label: not (_EVERYDAY.fullmatch(label) or (label.isdigit() and len(label) < 3))}
    forms |= dict.fromkeys(_standard_names(label, labels), True)
    if hour := re.fullmatch(r"(\d\d?):00", label):
        clock = f"{(int(hour[1]) - 1) % 12 + 1} {'am' if int(hour[1]) < 12 else 'pm'}"
        forms |= dict.fromkeys((clock, f"{hour[1]}点", f"{hour[1]}時"), True)
    # What all the labels share is often left out, as in "合肥" for "合肥工厂".
    first, last = shared
    if not label.isascii() and len(own := label[first * (first > 1) : len(label) - last]) > 1:
        forms.setdefault(own, not _EVERYDAY.fullmatch(own) and not (own.isdigit() and len(own) < 3))
    words = _WORD.findall(label)
    for each in synonyms(label) or synonyms(label.lower()):
        forms.setdefault(each, label.isupper())
    for word in words:
        if uses[word.lower()] > 1 or _EVERYDAY.fullmatch(word):
            continue
        for each in synonyms(word.lower()):
            forms.setdefault(each, False)
        if not word[0].isascii():
            forms.setdefault(word, not re.search(r"\d", label))
            if len(word) > 2:  # "朝阳" for "朝阳店"
                forms.setdefault(word[:-1], sum(each[-1:] == word[-1] for each in labels) > 1)
        elif len(word) > 2:
            forms.setdefault(word, word.isupper() or len(words) == 1 or label.istitle())
        if len(word) > 5:
            alike = [each for each in written if each[0] == word[0].lower()]
            for close in get_close_matches(word.lower(), alike, 2, 0.82):
                forms.setdefault(label.lower().replace(word.lower(), close), True)
            for each in alike:  # "refunded" may mean `Refunds`
                if each[:5] == word[:5].lower():
                    forms.setdefault(each, False)
    return forms


def _pattern(form: str) -> re.Pattern[str]:
    parts = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+|[^\w\s-]", form)
    body = "[ _–~至到-]{0,3}".join(_SIGNS.get(each) or re.escape(each) for each in parts)
    ending = "(?:s|es|en|ern)?" if len(form) > 2 else ""
    if form.endswith("s") and len(form) > 4:
        body += "?"
    before = rf"(?<!{_LETTER})(?<!\w['’])(?<!\d[.,])" if re.match(_LETTER, form) else ""
    after = rf"(?!{_LETTER}|[.,]\d|%)" if re.match(_LETTER, form[-1]) else ""
    is_code = len(form) <= 3 and form.isupper()  # "IT" and "US" are not "it" and "us".
    return re.compile(before + body + ending + after, 0 if is_code else re.IGNORECASE)


def _standard_names(label: str, labels: list[str]) -> tuple[str, ...]:
    """Other names for a weekday, a country or a currency, if most of the column is of that kind."""
    for names in _name_lists():
        if label in names and 2 * sum(each in names for each in labels) > len(labels):
            return names[label]
    return ()


@cache
def _name_lists() -> list[dict[str, tuple[str, ...]]]:
    from babel import Locale

    locales = [Locale(language) for language in _LANGUAGES]
    days = [
        (
            *(each.days["format"]["wide"][day] for each in locales),
            *(each.days["format"]["abbreviated"][day] for each in locales[:2]),
        )
        for day in range(7)
    ]
    countries = [
        (code, *(each.territories.get(code, name) for each in locales), *_ALSO.get(code, ()))
        for code, name in locales[0].territories.items()
        if code.isalpha()
    ]
    currencies = [
        (code, *(each.currencies.get(code, code) for each in locales[:2]), *_ALSO.get(code, ()))
        for code in map(str, locales[0].currencies)
    ]
    groups = days, countries, currencies
    return [{name: names for names in group for name in names} for group in groups]


def _of_periods(
    index: int, periods: dict[int, Period], text: str, named: list[NamedPeriod]
) -> Iterator[Mention]:
    for period in named:
        if rows := frozenset(row for row, each in periods.items() if period.holds(each)):
            yield Mention(period.start, period.end, index, rows, not period.is_relative)
        elif rows := frozenset(r for r, each in periods.items() if each == (period.year, 0, 0, 0)):
            yield Mention(period.start, period.end, index, rows, False)  # a part of that year
    weekdays = {}
    for row, each in periods.items() if len(periods) <= 31 else ():
        with suppress(ValueError):
            weekdays[row] = date(each.year, each.month, each.day).weekday()
    if len(set(weekdays.values())) > 1 and any(each.day > 1 for each in periods.values()):
        for weekday, rows in grouped(weekdays.items()).items():
            for match in re.finditer(_WEEKDAYS[weekday], text):
                yield Mention(*match.span(), index, rows, len(rows) == 1)
