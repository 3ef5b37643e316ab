"""Finds the numbers in an answer that nothing in the thread bears out, and marks them."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from config.messages import Message
from graph.grounding.numbers import partial, prose
from graph.grounding.numbers.claims import Claim, claim_of
from graph.grounding.numbers.dates import Moment, moments
from graph.grounding.numbers.derivations import Context, Derivation
from graph.grounding.numbers.evidence import NumberEvidence, among
from graph.grounding.numbers.figures import Figure, figures, narrow
from graph.grounding.numbers.readings import true_as_one
from graph.grounding.numbers.tables import IndexedResult, NumberColumn, mentions
from graph.language import Language
from tools.sql.result_text import MAX_ROWS

__all__ = ["NumberEvidence", "Untraced", "marked", "untraced"]

MARK = " (?)"  # plain characters, which no platform reads as formatting

_DIGIT = re.compile("[0-9０-９]")
_PASSAGE = 300  # characters on either side of a figure in which its operands are looked for
_MOST_TABLES_DERIVED = 3
_MOST_SEARCHES = 600

_WHAT_THE_MARK_MEANS = Message(
    "I could not trace the numbers marked (?) to the data. Check them before you rely on them."
)  # for a derivation or a nearest value; a real answer needs a handful


class Untraced(NamedTuple):
    written: str
    start: int
    end: int
    nearest: str | None  # the closest real value


def untraced(text: str, evidence: NumberEvidence) -> list[Untraced]:
    """The numbers, dates and times in `text` that `grounds` do not bear out, in order."""
    if not _DIGIT.search(text):
        return []
    found = dict(_Tracing(text, evidence).failures())
    return [Untraced(text[slice(*span)], *span, found[span]) for span in sorted(found)]


def marked(text: str, found: Sequence[Untraced], language: Language) -> str:
    if not found:
        return text
    ends = sorted({each.end for each in found})
    parts = [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    body = MARK.join(parts).rstrip()
    fence = "\n```" if body.count("```") % 2 else ""
    return f"{body}{fence}\n\n{_WHAT_THE_MARK_MEANS(language)}"


def _quoted(known: Sequence[float], figure: Figure) -> float | None:
    value = among(known, figure)
    if value is None and figure.kind == "percent" and (ratio := among(known, figure, 100)):
        return ratio if ratio % 100 else None  # a stray 2 is no ground for 200%
    return value


class _Tracing:
    def __init__(self, text: str, evidence: NumberEvidence) -> None:
        self._evidence = evidence
        self._whole = narrow(text)
        self._text = prose.only_prose(self._whole)
        self._traced: dict[Figure, float] = {}
        self._claims: dict[Figure, Claim] = {}
        self._searches = 0

    def failures(self) -> Iterator[tuple[tuple[int, int], str | None]]:
        self._blank(list(true_as_one(self._text, self._evidence)))
        dates = list(moments(self._text))
        for moment in dates:
            if not self._knows(moment):
                nearest = self._evidence.calendar.nearest(moment) if self._may_search() else None
                yield (moment.start, moment.end), nearest
        self._blank([(moment.start, moment.end) for moment in dates])

        left = []
        for figure in figures(self._text):
            if figure.named or prose.is_convention(self._text, figure):
                continue
            if self._passes_a_part_for_the_whole(figure):
                yield (figure.start, figure.end), None
            elif (value := self._found(figure)) is not None:
                self._traced[figure] = value
            elif not self._needs_no_value(figure):
                left.append(figure)
        for _ in range(2):  # a share may rest on a total that is itself derived
            derived = {each: value for each in left if (value := self._derived(each)) is not None}
            self._traced |= derived
            left = [each for each in left if each not in derived]
            if not derived:
                break
        for figure in left:
            yield (figure.start, figure.end), self._nearest(figure)

    def _blank(self, spans: Sequence[tuple[int, int]]) -> None:
        if spans:
            characters = list(self._text)
            for start, end in spans:
                characters[start:end] = " " * (end - start)
            self._text = "".join(characters)

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _MOST_SEARCHES

    def _knows(self, moment: Moment) -> bool:
        return self._evidence.calendar.knows(moment) or self._evidence.hidden_calendar.knows(moment)

    def _around(self, figure: Figure) -> str:
        return self._whole[max(0, figure.start - _PASSAGE) : figure.end + _PASSAGE].lower()

    @cached_property
    def _in_play(self) -> list[IndexedResult]:
        """The newest result, and the older ones that the answer may be speaking of."""
        text = self._whole[:4000].lower()
        newest, older = self._evidence.tables[:1], self._evidence.tables[1:]
        return newest + [
            table
            for table in older
            if table.size < 2
            or not table.text_columns
            or any(mentions(text, label) for label in table.labels if not label.isdigit())
        ]

    def _passes_a_part_for_the_whole(self, figure: Figure) -> bool:
        """Whether it counts the rows of part of a result, and does not say that it is a part."""
        evidence, text = self._evidence, self._text
        if figure.kind != "plain" or partial.is_said_of_a_part(text, figure):
            return False
        limited = [table for table in evidence.tables if table.fills_its_limit]
        if figure.value in evidence.partial_counts:
            counts = prose.is_counted(text, figure) or partial.is_said_of_the_whole(text, figure)
            counts = counts or prose.sums_up(text, figure) or figure.value > MAX_ROWS
        else:
            counts = any(figure.value == table.size for table in limited)
            counts = counts and partial.is_said_of_the_whole(text, figure)
        return counts and not any(
            self._has_it_otherwise(table, figure, table in limited) for table in evidence.tables
        )

    def _has_it_otherwise(self, table: IndexedResult, figure: Figure, limited: bool) -> bool:
        """Whether the figure is also the size of a whole result, or a value that was read."""
        if figure.value == table.size and not (table.cut_off or limited):
            return True
        sentence = self._whole[slice(*prose.sentence(self._text, figure))].lower()
        rows = range(table.size) if table.size == 1 else table.rows_named(sentence)
        if table.size == len(table.shown) and not (table.cut_off or limited):
            rows = range(table.size)
        if not table.cut_off and any(figure.value == each.total for each in table.measures):
            return True
        return any(series.shown[row] == figure.value for series in table.series for row in rows)

    def _found(self, figure: Figure) -> float | None:
        """The value that the figure repeats, if one was there to be read."""
        evidence, claim = self._evidence, self._claim(figure)
        for table in claim.tables:
            for series in table.series:
                value = self._in_column(figure, table, series, claim.rows.get(table))
                if value is not None:
                    return value
        if figure.kind == "plain" and not claim.of_a_row:
            # "The count is 1" gives the value in the only row, not the number of rows.
            a_value = prose.ends_clause(self._text, figure) and not claim.of_all_rows
            for table in claim.tables:
                if a_value and table.size == 1 and table.measures:
                    continue
                if figure.fits(table.size) and not table.cut_off:
                    return table.size
        if partial.is_said_of_a_part(self._text, figure):
            for count in evidence.partial_counts:
                if figure.kind == "plain" and figure.fits(count):
                    return count
        if (value := self._in_texts(figure, claim)) is not None:
            return value
        return among(evidence.in_cells, figure) if not figure.coarse else None

    def _in_texts(self, figure: Figure, claim: Claim) -> float | None:
        evidence, bound = self._evidence, prose.is_bound(self._text, figure)
        if claim.of_a_row and not bound:
            return None
        # A query's threshold may be repeated, but is no total.
        if (bound or not claim.of_all_rows) and (
            value := _quoted(evidence.conditions, figure)
        ) is not None:
            return value
        value = _quoted(evidence.stated, figure)
        if value is not None and figure.coarse and figure.whole and evidence.fresh and not bound:
            sentence = self._whole[slice(*prose.sentence(self._text, figure))].lower()
            return value if evidence.states_in_context(value, sentence) else None
        return value

    def _claim(self, figure: Figure) -> Claim:
        if not figure.coarse:
            return Claim(self._evidence.tables, {})
        if figure not in self._claims:
            if len(self._claims) >= _MOST_SEARCHES:
                return Claim(self._in_play, {})
            self._claims[figure] = claim_of(figure, self._whole, self._in_play, self._evidence)
        return self._claims[figure]

    def _in_column(
        self, figure: Figure, table: IndexedResult, series: NumberColumn, rows: set[int] | None
    ) -> float | None:
        if series.is_label and not (figure.whole and figure.value in series.all):
            return None
        if series.is_id and (rows == set() or prose.is_counted(self._text, figure)):
            return None
        cells = series.present
        if rows is not None and not series.is_label:
            cells = [value for row in rows if (value := series.shown[row]) is not None]
        for factor in series.factors(figure):
            hits = [value for value in cells if figure.fits(value * factor)]
            if hits:
                return min(hits, key=lambda value: abs(abs(value) * factor - figure.value))
            if table.size <= MAX_ROWS:
                continue
            # Among thousands of rows some value always fits, so the row must be a notable one.
            for value, row in series.rows_between(figure.low / factor, figure.high / factor):
                labels = list(table.labels_of(row))
                notable = not table.cut_off and (
                    value in (abs(series.ordered[0]), abs(series.ordered[-1]))
                    or row == table.size - 1
                    or figure.digits > math.log10(table.size) + 2
                )
                around = self._around(figure)
                if notable or any(
                    mentions(around, label) and (not table.cut_off or table.is_unique(row, column))
                    for column, label in labels[:3]
                ):
                    return value
        return None

    def _needs_no_value(self, figure: Figure) -> bool:
        """Whether it is a year, a choice of rows or a part of a name."""
        evidence, text = self._evidence, self._text
        start, end = figure.start, figure.end
        if figure.whole and end - start == 4 and figure.value in evidence.calendar.years:
            return True
        if prose.is_selection(text, figure) and any(figure.value <= t.size for t in self._in_play):
            return True
        if figure.value == 0 and any(not t.size or None in t.shown[0] for t in evidence.tables[:1]):
            return True
        after = text[end : end + 12]
        if figure.value == 100 and figure.kind == "percent":
            return bool(
                re.search(r"\ball\b|every|total|add|sum|[全都均合总]", self._around(figure))
            )
        if re.match(r" (?:columns|fields)| ?个?(?:列|字段)", after):
            return any(len(table.result.columns) == figure.value for table in evidence.tables)
        if not self._may_search():
            return False
        # A number in a cell's text counts along with a neighbour: "iPhone 15", "3号线".
        written = re.escape(text[start:end].lower())
        before = re.search(
            r"(?:[a-z]+|[^\W\d])[ #-]?$|\d[-/:]$", text[max(0, start - 12) : start].lower()
        )
        behind = re.match(r"[ -]?(?:[a-z]+|[^\W\d])|[-/:]\d", after.lower())
        forms = [rf"(?m:^){written}(?m:$)"]
        forms += [rf"{written}(?![a-z])"] if not text[end - 1].isdigit() else []
        forms += [rf"{re.escape(before[0])}{written}(?!\.?\d)"] if before else []
        forms += [rf"{written}{re.escape(behind[0])}"] if behind else []
        if text[start:end].lower() not in evidence.cell_text:
            return figure.scale != 1 and among(evidence.in_cells, figure) is not None
        return bool(re.search(rf"(?<![\d.])(?:{'|'.join(forms)})", evidence.cell_text))

    def _derived(self, figure: Figure) -> float | None:
        if not self._may_search():
            return None
        start, end = prose.sentence(self._text, figure)
        close = [each for each in self._traced if abs(each.start - figure.start) <= _PASSAGE]
        close = [each for each in close if not prose.is_selection(self._text, each)]
        close.sort(key=lambda each: (not start <= each.start < end, abs(each.start - figure.start)))
        claim = self._claim(figure)
        context = Context(
            of_a_row=claim.of_a_row,
            of_all_rows=claim.of_all_rows,
            sentence=self._whole[start:end].lower(),
            passage=self._around(figure),
            beside=[self._traced[each] for each in close if start <= each.start < end],
            nearby=list(dict.fromkeys(self._traced[each] for each in close)),
        )
        tables = claim.tables if figure.coarse else self._in_play
        return Derivation(figure, context).find(tables[:_MOST_TABLES_DERIVED])

    @cached_property
    def _real_values(self) -> list[tuple[float, str]]:
        found: dict[float, str] = {}
        for table in self._in_play[:_MOST_TABLES_DERIVED]:
            for series in table.series:
                if not series.is_id:
                    cells = zip(series.shown, table.shown, strict=True)
                    found |= {abs(v): str(row[series.index]) for v, row in cells if v is not None}
                if not (series.is_label or table.cut_off):
                    found.setdefault(abs(series.total), f"{series.total:.12g}")
            if not table.cut_off:
                found.setdefault(table.size, str(table.size))
        return sorted((found or {each: f"{each:.12g}" for each in self._evidence.stated}).items())

    def _nearest(self, figure: Figure) -> str | None:
        known = self._real_values
        at = bisect_left(known, (figure.value, ""))
        sides = known[max(0, at - 1) : at + 1]
        return min(sides, key=lambda each: abs(each[0] - figure.value))[1] if sides else None
