"""Finds the parts of an answer that the evidence does not support."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graph.grounding.numbers import prose
from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.claims import wrong_extremes, wrong_labels
from graph.grounding.numbers.dates import durations, moments, short_dates
from graph.grounding.numbers.directions import wrong_directions
from graph.grounding.numbers.evidence import NumberEvidence, topics
from graph.grounding.numbers.facts import Search
from graph.grounding.numbers.figures import Figure, figures, narrow, spellings
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Fact, Problem, Reading
from graph.grounding.numbers.tables import IndexedResult

NOT_FOUND = "it is in no result, and does not follow from one"
ONLY_A_PART = "it covers only a part of the result; count and total in SQL, with no LIMIT"

_MOST_SEARCHES = 60  # for derived facts; a real answer needs far fewer
_MOST_FAILURES = 12  # An answer with so many goes back anyway.
_MOST_FIGURES = 300  # Any beyond these are marked without a search.
# These two were set on benchmarks/data, so that under 1% of right answers raise an alarm.
_LEAST_ODDS = 0.07  # that a derived fact was meant, against a slip
_BACKGROUND = 0.01  # the weight of all that the writer might have meant and that is not listed
_RIVAL = 2.5  # Facts that cost up to this many times the cheapest all count as explanations.


class Untraced(NamedTuple):
    """A number, a date or a word such as "highest" that the evidence does not support."""

    written: str
    start: int
    end: int
    reason: str  # for the model
    nearest: str | None  # a stored value that is close and comparable


def has_claims(text: str) -> bool:
    """Whether the text holds anything that the check could object to."""
    return any(
        each.search(text.lower()) for each in (re.compile(r"\d"), words.HIGHEST, words.LOWEST)
    )


def untraced(text: str, evidence: NumberEvidence) -> list[Untraced]:
    """What the evidence does not support in `text`, in order."""
    # "753.997" is a decimal in English and a whole number in German. Where the text leaves that
    # open, the reading with fewer problems wins.
    best = min((_problems(Reading(each, evidence)) for each in spellings(narrow(text))), key=len)
    return [Untraced(text[each.start : each.end], *each) for each in best]


def _problems(reading: Reading) -> list[Problem]:
    found = [*_wrong_dates(reading), *_wrong_figures(reading)]
    found += [*wrong_labels(reading), *wrong_directions(reading), *wrong_extremes(reading)]
    kept: list[Problem] = []
    for problem in sorted(found, key=lambda each: each.start):
        if not kept or problem.start >= kept[-1].end:
            kept.append(problem)
    return kept


def _wrong_dates(reading: Reading) -> list[Problem]:
    """Dates, and durations such as "904 d 12 h", are checked whole and not digit by digit."""
    evidence = reading.evidence
    reading.blank(each for each in short_dates(reading.text) if evidence.calendar.knows(each))
    for start, end, seconds, step in list(durations(reading.text))[:_MOST_SEARCHES]:
        known = (
            abs(value) * unit
            for table in evidence.tables[:3]
            for series in table.series
            if series.role == "measure" and (series.in_days or not series.operands)
            for value in (*series.each(frozenset(table.seen)), series.at(table.all) or 0)
            for unit in ((86400,) if series.in_days else (0.001, 1, 60, 3600, 86400))
        )
        if any(-step / 2 <= each - seconds < step for each in known):
            reading.blank([Span(start, end)])
    dates = list(moments(reading.text))
    reading.blank(dates)
    return [Problem(e.start, e.end, NOT_FOUND) for e in dates if not evidence.calendar.knows(e)]


def _wrong_figures(reading: Reading) -> Iterator[Problem]:
    """Traces each figure, which fills `reading.facts`, and yields those that have no source."""
    left = []
    for figure in figures(reading.text):
        if figure.named or prose.is_convention(reading.text, figure) or _is_name(reading, figure):
            continue
        if _passes_a_part_for_the_whole(reading, figure):
            yield Problem(figure.start, figure.end, ONLY_A_PART)
        else:
            left.append(figure)
    # Cells come first, since they show which rows and columns the other figures are about.
    for figure in left[:_MOST_FIGURES]:
        near = Search(reading, figure).near(_tables_for(reading, figure), derive=False)
        cells = [f for f in near if f.is_cell and figure.fits(f.value)]
        if cells := [each for each in cells if each.cost < 2.5 or not figure.coarse]:
            reading.facts[figure] = sorted(cells, key=lambda each: each.cost)
    # A short figure may fit a cell by chance, so derived facts are sought for it as well. One
    # figure may rest on another, so those that fail get a second try.
    unsure = [each for each in left[:_MOST_FIGURES] if each not in reading.facts or each.digits < 4]
    unsure = sorted(unsure, key=lambda each: (each.coarse, each.kind != "plain"))[:_MOST_SEARCHES]
    nearest: dict[Figure, str | None] = {}
    for figure in unsure:
        if len(nearest.keys() - reading.facts.keys()) < _MOST_FAILURES:
            nearest[figure] = _trace(reading, figure)
    for figure in [each for each in nearest if each not in reading.facts]:
        _trace(reading, figure)
    for figure in left:
        if figure not in reading.facts and not _claims_nothing(reading, figure):
            is_partial = any(map(figure.fits, reading.evidence.partial)) or any(
                t.cut_off for t in reading.evidence.tables[:1]
            )
            yield Problem(
                figure.start,
                figure.end,
                ONLY_A_PART if is_partial else NOT_FOUND,
                nearest.get(figure),
            )


def _trace(reading: Reading, figure: Figure) -> str | None:
    """Records the figure's facts. If it has none, returns a cell that it may be a slip for."""
    reading.facts.pop(figure, None)
    for meant in (figure, *figure.other_readings()):
        near = Search(reading, meant).near(_tables_for(reading, meant), derive=True)
        if facts := _explanations(reading, meant, near):
            reading.facts[figure] = facts
            return None
    is_difference = words.CUES["gap"].search(reading.clause(figure).of(reading.lower))
    return None if is_difference else _nearest(meant, near)


def _explanations(reading: Reading, figure: Figure, near: list[Fact]) -> list[Fact]:
    """The likeliest facts that the figure stands for. There are none if it fits only by chance."""
    evidence, sentence = reading.evidence, reading.sentence(figure).of(reading.lower)
    if figure.coarse and prose.sums_up(reading.text, figure):  # "31 rows" is not one row's value.
        near = [f for f in near if len(f.rows) != 1 or f.cost < 2.5]
    # An exact fit is less likely to be chance than one that needs rounding.
    fitting = [
        f._replace(cost=f.cost / 2) if math.isclose(abs(f.value), figure.value) else f
        for f in near
        if figure.fits(f.value)
    ]
    # Arithmetic on other figures can lead back to a cell, and would hide which row that is in.
    cells = {abs(each.value) for each in fitting if each.is_cell}
    fitting = [f for f in fitting if f.table or abs(f.value) not in cells]
    fitting.sort(key=lambda each: each.cost)
    # A derived fact counts if it is likelier that the writer meant it than that the writer meant
    # another fact of about this size and made a slip which happened to land here.
    if fitting and not cells:
        said = [figure, *reading.figures(reading.sentence(figure))]
        rivals = [
            f for f in near if not any(e.fits(f.value) for e in said if e.kind == figure.kind)
        ]
        # Little follows from a result that was cut off, so any derivation from it is suspect.
        background = 1 if any(each.cut_off for each in evidence.tables[:1]) else _BACKGROUND
        slips = (_weight(rivals) + background) * math.sqrt(min(figure.width, 0.1))
        if _weight(fitting[:1]) < _LEAST_ODDS * slips:
            fitting = []
    # A question's number or a query's threshold may be repeated, but is not a total.
    may_repeat = prose.is_bound(reading.text, figure) or not prose.sums_up(reading.text, figure)
    if may_repeat and (value := _among(evidence.asked, figure)) is not None:
        fitting = sorted([*fitting, Fact(value, 1.2)], key=lambda each: each.cost)
    # A small number occurs in most documents by chance, so its sentence must be on the topic.
    anywhere = not (figure.coarse and figure.whole and evidence.fresh)
    subject = topics(sentence)
    stated = (v for v, about in evidence.stated.items() if anywhere or about & subject)
    if (value := _among([*evidence.calculated, *stated], figure)) is not None:
        # A text says nothing of rows, so the facts with the very same value are kept for that.
        same = [f for f in fitting if f.cost < 2 or math.isclose(abs(f.value), value, rel_tol=1e-3)]
        fitting = same or [Fact(value, 1)]
    if not fitting:
        return []
    # A short figure fits more facts by chance, so more of them are kept in mind.
    most = fitting[0].cost * _RIVAL * (1.6 if figure.coarse else 1)
    return [each for each in fitting if each.cost <= most]


def _weight(facts: Iterable[Fact]) -> float:
    """How likely the writer is to mean one of the facts. Each distinct value counts once."""
    costs = {f"{abs(f.value):.9g}": f.cost for f in sorted(facts, key=lambda each: -each.cost)}
    return sum(cost**-2 for cost in costs.values())


def _among(known: Iterable[float], figure: Figure) -> float | None:
    for value in known:
        if figure.fits(value):
            return value
        if figure.kind == "percent" and value % 1 and figure.fits(value * 100):
            return value * 100
    return None


def _tables_for(reading: Reading, figure: Figure) -> list[tuple[IndexedResult, float]]:
    """The results that a figure may come from, each with its cost.

    A small number occurs in most results by chance, so an earlier turn's result counts only if
    the sentence names its rows or its topic, or points back to it.
    """
    evidence, span = reading.evidence, reading.sentence(figure)
    sentence, fresh = span.of(reading.lower), evidence.tables[: evidence.fresh or 1]
    own_topics = topics(sentence) - topics(" ".join(each.result.sql for each in fresh))
    return [(each, 1.0) for each in fresh] + [
        (table, 1.5 if is_named else 2.5)
        for table in evidence.tables[len(fresh) :]
        if (is_named := reading.mentions(table, span) or topics(table.result.sql) & own_topics)
        or not (figure.coarse and evidence.fresh)
        or words.POINTS_BACK.search(sentence)
    ]


def _nearest(figure: Figure, near: list[Fact]) -> str | None:
    """A cell of the named row that the figure may be a slip for, if nothing else is as likely."""
    close = [
        f for f in near if f.cost <= 3 and abs(abs(f.value) - figure.value) < figure.value / 10
    ]
    if figure.kind != "plain" or figure.coarse or len({each.value for each in close}) != 1:
        return None
    cells = [each for each in close if each.is_cell and each.cost < 2.5]
    return f"{cells[0].value:,.12g}" if cells else None


def _is_name(reading: Reading, figure: Figure) -> bool:
    """Whether it is a year, an id or a part of a label, as in "Van 2", "iPhone 15" and "3号线"."""
    evidence, lower, start, end = reading.evidence, reading.lower, figure.start, figure.end
    if figure.whole and end - start == 4 and figure.value in evidence.calendar.years:
        return True
    for table in evidence.tables:
        for each in reading.mentions(table, Span(max(0, start - 60), end)):
            is_count = each[:2] == (start, end) and prose.is_counted(reading.text, figure)
            if each.start <= start and each.end >= end and not is_count:
                return True
    if (written := lower[start:end]) not in evidence.cell_text:
        return False
    # A number in a cell's text counts along with the word before or after it.
    written = re.escape(written)
    forms = [rf"(?m:^(?!\d{{4}}-)[\d.<>~–+ -]*?){written}(?m:(?:[~–+ -][\d.+ ]*)?$)"]
    forms += [written] if not (figure.coarse and lower[end - 1].isdigit()) else []
    if before := re.search(
        r"(?:[a-z]+|[^\W\d])[ #-]?$|\d[-/:]$", lower[max(0, start - 12) : start]
    ):
        forms.append(re.escape(before[0]) + written)
    if after := re.match(r"[ -]?([a-z]+|[^\W\d])|[-/:–](\d)", lower[end : end + 12]):
        forms.append(rf"{written}[ +/:–-]?{re.escape(after[1] or after[2])}")
    return bool(
        re.search(rf"(?<![\d.])(?:{'|'.join(forms)})(?!(?<=\d)\.?\d{{2}})", evidence.cell_text)
    )


def _passes_a_part_for_the_whole(reading: Reading, figure: Figure) -> bool:
    """Whether it calls the number of rows that a LIMIT let through a total."""
    tables = reading.evidence.tables
    limited = [each for each in tables if each.fills_its_limit and each.size == figure.value]
    cells = (
        v for table in tables for each in table.columns for v in each.values if table.size == 1
    )
    return (
        bool(limited)
        and prose.is_said_of_the_whole(reading.text, figure)
        and figure.value not in cells
    )


def _claims_nothing(reading: Reading, figure: Figure) -> bool:
    """Whether it is a choice of rows, a round threshold or a number that is said of a part."""
    evidence, text = reading.evidence, reading.text
    sentence = reading.sentence(figure).of(reading.lower)
    if prose.is_said_of_a_part(text, figure) and any(map(figure.fits, evidence.partial)):
        return True
    if prose.is_selection(text, figure) and any(figure.value <= t.size for t in evidence.tables):
        return True
    if figure.value == 0:
        return any(not t.size or None in t.result.rows[0] for t in evidence.tables[:1])
    if figure.value == 100 and figure.kind == "percent":
        return bool(words.CUES["sum"].search(sentence) or words.CUES["bound"].search(sentence))
    if re.match(r" (?:columns|fields)| ?个?(?:列|字段)", text[figure.end : figure.end + 12]):
        return any(len(table.result.columns) == figure.value for table in evidence.tables)
    # In "all are above 50", the writer picked a round number near to the values.
    is_round = re.fullmatch(r"\d\.[05]0*e.*", f"{figure.value:e}") or figure.coarse
    return bool(is_round and prose.is_bound(text, figure) and words.OF_SEVERAL.search(sentence))
