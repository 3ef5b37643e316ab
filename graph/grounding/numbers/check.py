"""Finds the parts of an answer that the evidence does not support."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from graph.grounding.numbers.data.evidence import NumberEvidence
from graph.grounding.numbers.doubts import Doubt, certain, together
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Problem, Reading
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.dates import durations, moments, ranges, short_dates
from graph.grounding.numbers.text.figures import Figure, figures, narrow, spellings, values
from graph.grounding.numbers.text.prose import Span
from graph.grounding.numbers.values.tracing import (
    NOT_FOUND,
    explain,
    is_plainly_quoted,
    quoted_cell,
)
from graph.grounding.numbers.words.comparisons import comparisons
from graph.grounding.numbers.words.coverage import uncovered
from graph.grounding.numbers.words.extremes import extremes
from graph.grounding.numbers.words.labels import misplaced
from graph.grounding.numbers.words.pairings import mismatched
from graph.grounding.numbers.words.statements import Statement

ONLY_A_PART = "it covers only a part of the result; count and total in SQL, with no LIMIT"

_MOST_SEARCHES = 60  # for derived facts; a real answer needs far fewer
_DOUBTFUL = 0.03  # A fact with lower odds than this may have fitted by chance.
_MOST_FAILURES = 12  # An answer with so many goes back anyway.
_MOST_FIGURES = 300  # Any beyond these are marked without a search.


class Untraced(NamedTuple):
    """A number, a date or a word such as "highest" that the evidence does not support."""

    written: str
    start: int
    end: int
    reason: str  # for the model
    nearest: str | None  # a stored value that is close and comparable


def has_claims(text: str) -> bool:
    """Whether the text holds anything that the check could object to."""
    lists = (*words.DIRECTIONS.values(), *words.EXTREMES.values(), [re.compile(r"\d")])
    return any(each.search(text.lower()) for patterns in lists for each in patterns)


def untraced(text: str, evidence: NumberEvidence) -> list[Untraced]:
    """What the evidence does not support in `text`, in order."""
    # "753.997" is a decimal in English and a whole number in German. Where the text leaves that
    # open, the reading with fewer problems wins.
    best = min((problems(Reading(each, evidence)) for each in spellings(narrow(text))), key=len)
    return [Untraced(text[each.start : each.end], *each) for each in best]


def problems(reading: Reading) -> list[Problem]:
    doubts = [*doubts_of_figures(reading)]
    traced = {each.start for each in reading.facts}
    found = [each.problem for each in doubts if each.problem.start not in traced]
    claims = claims_in_words(reading)
    found += (each.problem for each in doubts_of_words(reading) if each.is_clear(claims))
    kept: list[Problem] = []
    for problem in sorted(found, key=lambda each: each.start):
        if not kept or problem.start >= kept[-1].end:
            kept.append(problem)
    return kept


def claims_in_words(reading: Reading) -> float:
    """A figure can have the wrong label only if its result has several rows. It counts half."""
    with_labels = sum(bool(each.table and each.table.size > 1) for each in reading.facts.values())
    return max(1, len(reading.directions) + len(reading.extremes) + with_labels / 2)


def doubts_of_words(reading: Reading) -> Iterator[Doubt]:
    """The labels, periods, directions and extremes that may be wrong, once figures are traced."""
    of_statements = filter(None, (each.doubt() for each in statements(reading)))
    return together(
        [*misplaced(reading), *mismatched(reading), *uncovered(reading), *of_statements],
        reading.language,
    )


def statements(reading: Reading) -> Iterator[Statement]:
    return chain(comparisons(reading), extremes(reading))


def doubts_of_figures(reading: Reading) -> Iterator[Doubt]:
    """Traces each date and figure, which fills `reading.facts`, and yields those that may fail."""
    # Dates, and durations such as "904 d 12 h", are checked whole and not digit by digit.
    text, evidence = reading.text, reading.evidence
    unknown = [each for each in moments(text) if not evidence.calendar.knows(each)]
    reading.blank(e for e in (*short_dates(text), *moments(text)) if evidence.calendar.knows(e))
    reading.blank(ranges(text))
    wrong = [e for e in unknown if not (evidence.tables and evidence.calendar.is_a_frame(e, text))]
    if not any(each.seconds for table in evidence.tables for each in table.measures):
        reading.blank(set(unknown) - set(wrong))
    left = list(durations(reading.text))  # "5:44" may be a duration, if it is no known time.
    reading.blank([*left, *unknown])
    timed = {each.start for each in left}
    yield from (certain(Problem(e.start, e.end, NOT_FOUND)) for e in wrong if e.start not in timed)
    for figure in figures(reading.text):
        if figure.named or prose.is_convention(reading.text, figure) or _is_name(reading, figure):
            continue
        if _passes_a_part_for_the_whole(reading, figure):
            yield certain(Problem(figure.start, figure.end, ONLY_A_PART))
        else:
            left.append(figure)
    reading.written = left[:_MOST_FIGURES]
    doubts = _trace(reading)
    for figure in left:
        doubt = doubts.get(figure)
        if (doubt or figure not in reading.facts) and not _claims_nothing(reading, figure):
            doubt = doubt or certain(Problem(figure.start, figure.end, NOT_FOUND))
            if any(map(figure.fits, evidence.partial)) or evidence.is_cut_off:
                doubt = doubt._replace(problem=doubt.problem._replace(reason=ONLY_A_PART))
            yield doubt


def _trace(reading: Reading) -> dict[Figure, Doubt]:
    """Fills `reading.facts`, and returns the doubts about figures, be they clear or not."""
    # Cells come first, since they show which rows and columns the other figures are about.
    unsure = []
    for figure in sorted(reading.written, key=lambda each: each.coarse):
        if cell := quoted_cell(claim := Claim(reading, figure)):
            reading.facts[figure] = cell
        if not (cell and is_plainly_quoted(claim, cell)):
            unsure.append(figure)
    unsure = sorted(unsure, key=lambda each: (each.coarse, each.kind != "plain"))[:_MOST_SEARCHES]
    # A figure of several digits that is in a cell is no slip, though its label may be wrong.
    cells = {
        figure: cell
        for figure, cell in reading.facts.items()
        if not figure.coarse or abs(cell.stored) == figure.value >= 1000
    }
    doubts: dict[Figure, Doubt | None] = {}
    failed: set[Figure] = set()

    def is_doubtful(figure: Figure) -> bool:
        return figure not in reading.facts or reading.facts[figure].weight < _DOUBTFUL

    # One figure may rest on another, or show what another must be. So those that fail or are
    # far-fetched get a second look, when the rest are known.
    for figure in chain(unsure, filter(is_doubtful, unsure * (len(unsure) > 1))):
        if figure in failed or len(failed) < _MOST_FAILURES:
            reading.facts.pop(figure, None)
            found = (explain(Claim(reading, each)) for each in (figure, *figure.other_readings()))
            fact, doubts[figure] = max(found, key=lambda each: each[0].weight if each[0] else -1)
            # An answer with one wrong figure goes back anyway, so its others need less proof.
            claims = 1 if failed - {figure} else len(reading.written)
            if fact and not ((doubt := doubts[figure]) and doubt.is_clear(claims)):
                reading.facts[figure] = fact
            else:
                failed.add(figure)
            if figure in cells:
                reading.facts.setdefault(figure, cells[figure])
    return {figure: each for figure, each in doubts.items() if each and figure not in cells}


def _is_name(reading: Reading, figure: Figure) -> bool:
    """Whether it is a year, an id or a part of a label, as in "Van 2", "iPhone 15" and "3号线"."""
    evidence, lower, start, end = reading.evidence, reading.lower, figure.start, figure.end
    years = evidence.calendar.years if figure.whole and end - start == 4 else set()
    if figure.value in years or {figure.value - 1, figure.value + 1} <= years:
        return True
    for table in evidence.tables:
        for each in reading.mentions(table, Span(max(0, start - 60), end)):
            is_count = each[:2] == (start, end) and prose.is_counted(reading.text, figure)
            # In "777 pilots", 777 is the aircraft if a column of text has that label.
            is_count &= figure.coarse or table.result.columns[each.column].kind == "number"
            if each.start <= start and each.end >= end and not is_count:
                return True
    if (written := lower[start:end]) not in evidence.cell_text:
        return False
    # A number in a cell's text counts along with the word before or after it.
    written = re.escape(written)
    forms = [rf"(?m:^(?!\d{{4}}-)[\d.<>~–+ -]*?){written}(?m:(?:[~–+ -][\d.+ ]*)?$)"]
    forms += [written] if not (figure.coarse and figure.whole) else []
    lead = lower[max(0, start - 12) : start]
    if before := re.search(r"(?:[a-z]+|[^\W\d])[ #-]?$|\d[-/:+]$", lead):
        forms.append(re.escape(before[0]) + written)
    if after := re.match(r"[ -]?([a-z]+|[^\W\d])|[-/:–+](\d)", lower[end : end + 12]):
        forms.append(rf"{written}[ +/:–-]?{re.escape(after[1] or after[2])}")
    pattern = rf"(?<![\d.])(?:{'|'.join(forms)})(?!(?<=\d)\.?\d{{2}})"
    return bool(re.search(pattern, evidence.cell_text))


def _passes_a_part_for_the_whole(reading: Reading, figure: Figure) -> bool:
    """Whether it calls the number of rows that a LIMIT let through a total."""
    tables = reading.evidence.tables
    if not any(each.fills_its_limit and each.size == figure.value for each in tables):
        return False
    counted = (v for t in tables if t.size == 1 for each in t.columns for v in each.values)
    return prose.is_said_of_the_whole(reading.text, figure) and figure.value not in counted


def _claims_nothing(reading: Reading, figure: Figure) -> bool:
    """Whether it is a choice of rows, a round threshold or a number that is said of a part."""
    evidence, text = reading.evidence, reading.text
    sentence = reading.sentence(figure).of(reading.lower)
    if prose.is_said_of_a_part(text, figure) and any(map(figure.fits, evidence.partial)):
        return True
    if prose.is_selection(text, figure) and any(figure.value <= t.size for t in evidence.tables):
        return True
    if prose.is_selection(text, figure) and (reading.seconds(figure) or 0) >= 86400:
        return True  # "The first 25 days" only frames the period.
    is_edge = prose.is_bound(text, figure) or prose.is_in_a_range(text, figure)
    if figure.coarse and is_edge and figure.value in values(evidence.cell_text):
        return True  # It is the edge of a band, such as "30+" or "10-30 min".
    if figure.coarse and words.SUPPOSED.search(reading.clause(figure).of(reading.lower)):
        return True  # It rests on the writer's own assumption.
    if figure.value == 0:
        return any(not t.size or None in t.result.rows[0] for t in evidence.tables[:1])
    if figure.value == 100 and figure.kind == "percent":
        return bool(words.CUES["sum"].search(sentence) or words.CUES["bound"].search(sentence))
    if re.match(r" (?:columns|fields)| ?个?(?:列|字段)", text[figure.end : figure.end + 12]):
        return any(len(table.result.columns) == figure.value for table in evidence.tables)
    # In "all are above 50", the writer picked a round number near to the values.
    is_round = re.fullmatch(r"\d\.[05]0*e.*", f"{figure.value:e}") or figure.coarse
    return bool(is_round and prose.is_bound(text, figure) and words.OF_SEVERAL.search(sentence))
