"""Lists the values that a figure may stand for: cells, and what can be worked out from them.

A fact is an operation on a series at a group of rows, or one step of arithmetic on other figures.
Thousands follow from a small table, so each has a cost, which says how far-fetched it is in this
sentence. The costs of the operation, the series and the rows are multiplied. Each is 1 where the
sentence points to it, and higher where it does not.
"""

import math
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, product

from graph.grounding.numbers import prose
from graph.grounding.numbers.figures import Figure, figures, in_words
from graph.grounding.numbers.mentions import Mention, names_column, rows_named
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Fact, Reading, distance
from graph.grounding.numbers.series import (
    AMOUNT,
    FRACTION,
    MOST_ROWS_COMBINED,
    QUOTIENT,
    Factors,
    Rows,
    Series,
    calculate,
)
from graph.grounding.numbers.tables import IndexedResult
from graph.grounding.numbers.vocabulary import (
    CUES,
    DIFFERENCE_AFTER,
    DIFFERENCE_BEFORE,
    FELL,
    FROM_DAYS,
    LESS,
    MORE,
    ROSE,
    SHARE,
    conversions,
)

# For each operation: the kind of word that announces it, and its cost with and without one.
_OPERATIONS = {
    "value": ("", 1, 1),
    "share": ("", 1, 1),
    "inner share": ("", 2, 2),
    "mean": ("mean", 1, 5),
    "median": ("median", 1, 50),
    "complement": ("rest", 2, 6),
    "gap": ("gap", 1, 4),
    "change": ("gap", 1, 4),
    "ratio": ("ratio", 1.3, 3),
    "sum": ("sum", 1.5, 4),
    "product": ("", 2, 2),
    "yearly growth": ("compound", 1, 200),
}
_COMPARISONS = {"gap": None, "change": FRACTION, "ratio": QUOTIENT}
_MOST_COST = 120
_PASSAGE = 400  # characters on either side of a figure


class Search:
    """The search for one figure's facts."""

    def __init__(self, reading: Reading, figure: Figure) -> None:
        self._reading, self._figure = reading, figure
        self._sentence, self._clause = reading.sentence(figure), reading.clause(figure)
        self._passage = Span(max(0, figure.start - _PASSAGE), figure.end + _PASSAGE)
        self._words = self._sentence.of(reading.lower)
        self._nearby = [each for each in reading.figures(self._passage) if each != figure]
        self._nearby.sort(key=lambda e: (not self._sentence.holds(e), distance(e, figure)))
        self._used = {each: reading.facts[each][0] for each in self._nearby[:8]}
        cues = {name for name, cue in CUES.items() if cue.search(self._words)}
        cues |= {"ratio"} if figure.kind == "times" else set()
        self._costs = {k: a if cue in cues else b for k, (cue, a, b) in _OPERATIONS.items()}
        self._cues = cues

    def near(self, tables: Sequence[tuple[IndexedResult, float]], derive: bool) -> list[Fact]:
        """The facts of about the figure's size, each with its value in the figure's unit."""
        found = [f for table, cost in tables for f in self._of_table(table, cost, derive)]
        found += self._of_other_figures(found) if derive else ()
        figure, lower = self._figure, self._reading.lower
        before, after = (
            lower[max(0, figure.start - 24) : figure.start],
            lower[figure.end : figure.end + 24],
        )
        around = before + lower[figure.start : figure.end + 12]
        is_in_points = CUES["points"].search(around, len(before))
        units = [(figure.kind, 1.0, 1.0)]
        if figure.kind == "plain":
            units.append(("percent", 1, 1 if is_in_points else 5))
            units += [("plain", factor, 2) for factor in conversions(after, self._words)]
        elif figure.kind == "times":
            units.append(("percent", 0.01, 3))  # In Chinese, "多2倍" means up 200%.
        low, high = (
            min(figure.low, figure.value / 1.35 - 1),
            max(figure.high, figure.value * 1.35 + 1),
        )
        near = [
            fact._replace(value=value, cost=fact.cost * cost, is_converted=cost > 1)
            for kind, unit, cost in units
            for fact in found
            if unit in FROM_DAYS or not (fact.series and fact.series.in_days)
            for factor in fact.factors.get(kind, ())
            if low <= abs(value := fact.value * factor * unit) <= high
        ]
        if is_in_points:
            expected = [
                (each.is_difference and each.operation != "change") or each.is_cell for each in near
            ]
        elif DIFFERENCE_BEFORE.search(before) or DIFFERENCE_AFTER.match(after):
            words = f"{before} {after[:12]}"
            said = bool(ROSE.search(words) or MORE.search(words)) - bool(
                FELL.search(words) or LESS.search(words)
            )
            expected = [
                each.is_cell
                or (each.is_difference and (each.operation != "change" or each.value * said >= 0))
                for each in near
            ]
        elif any(
            m.start() < len(before) + figure.end - figure.start <= m.end()
            for m in SHARE.finditer(around)
        ):
            expected = [not each.is_difference or each.operation == "value" for each in near]
        else:
            return near
        return [
            f if ok else f._replace(cost=f.cost * 4) for f, ok in zip(near, expected, strict=True)
        ]

    def _of_table(self, table: IndexedResult, base: float, derive: bool) -> Iterator[Fact]:
        costs = self._series_costs(table, table.series if derive else table.measures)
        groups = self._groups(table, costs)
        pairs = self._pairs(table, groups) if derive else []
        when = (
            {rows: table.time.get(min(rows), ()) for _, *pair in pairs for rows in pair}
            if table.time
            else {}
        )
        for series, cost in costs.items():
            like = Fact(0, cost * base, "", series.factors, table, series)
            # In "A has 30% and B 20%", the second figure is likely to be found as the first was.
            alike = [
                f.operation
                for e, f in self._used.items()
                if f.series is series and e.kind == self._figure.kind
            ]
            operations = self._costs | dict.fromkeys(alike, 1)
            for rows, rows_cost in groups.items():
                is_cell = len(rows) == 1 and not series.operands
                if series.role == "measure" and (is_cell or like.cost * rows_cost <= _MOST_COST):
                    for name, value in self._of_rows(table, series, rows):
                        factors = (
                            FRACTION
                            if name in ("share", "inner share", "complement")
                            else like.factors
                        )
                        total = like.cost * rows_cost * operations[name]
                        total *= 2 if name == "share" and series.operation != "stored" else 1
                        yield Fact(value, total, name, factors, table, series, rows)
            for rows_cost, rows, against in pairs if series.operation != "count" else ():
                total = like.cost * rows_cost * (3 if series.operands and not alike else 1)
                if total > _MOST_COST:
                    break
                for name, value in self._of_pair(table, series, rows, against):
                    factors = _COMPARISONS.get(name, FRACTION) or like.factors
                    # A change is measured from the earlier period.
                    is_backward = name == "change" and when.get(rows, ()) < when.get(against, ())
                    yield Fact(
                        value,
                        total * operations[name] * (4 if is_backward else 1),
                        name,
                        factors,
                        table,
                        series,
                        rows,
                        against,
                    )
            if (
                derive
                and not series.operands
                and not table.cut_off
                and table.size > 2
                and (seen := series.each(table.all))
            ):
                yield like._replace(
                    value=max(seen) - min(seen), cost=like.cost * 3 * operations["gap"]
                )
        for labels in table.labels.values() if derive and not table.cut_off else ():
            yield Fact(len(set(labels.values())), 2 * base)  # "in 3 countries"

    def _of_rows(
        self, table: IndexedResult, series: Series, rows: Rows
    ) -> Iterator[tuple[str, float]]:
        if (value := series.at(rows)) is None:
            return
        is_rate = series.operation in ("ratio", "change")
        if series.operation != "count" or len(rows) > 1 or self._figure.value == 1:
            yield "value", value
        if (
            len(rows) < table.size
            and not (table.cut_off or is_rate)
            and (total := series.at(table.all))
        ):
            yield "share", value / total
        for groups in (
            table.partitions[1:] if not is_rate else ()
        ):  # a share within its month or the like
            for group in groups:
                if rows < group and (total := series.at(group)):
                    yield "inner share", value / total
        if len(rows) > 1 and series.operation != "count":
            if (len(rows) == table.size or "mean" in self._cues) and (each := series.each(rows)):
                yield from (("mean", sum(each) / len(each)), ("median", statistics.median(each)))
        elif 100 in series.factors.get("percent", ()) and not series.operands and 0 < value < 100:
            yield "complement", 1 - (value if value < 1 else value / 100)

    def _of_pair(
        self, table: IndexedResult, series: Series, rows: Rows, against: Rows
    ) -> Iterator[tuple[str, float]]:
        a, b = series.at(rows), series.at(against)
        if a is None or b is None:
            return
        ways = (
            [(a, b)] if len(against) < table.size or series.operation in ("ratio", "change") else []
        )
        if len(rows) != len(against) and "mean" in self._cues and series.operation != "ratio":
            ways.append((a / len(rows), b / len(against)))
        for values, name in product(ways, _COMPARISONS if series.role == "measure" else ["gap"]):
            if (value := calculate(name, values)) is not None:
                yield name, value
        if "compound" in self._cues and min(a, b) > 0 and (steps := abs(min(rows) - min(against))):
            yield "yearly growth", (a / b) ** (1 / steps) - 1

    def _series_costs(self, table: IndexedResult, every: list[Series]) -> dict[Series, float]:
        """A column is cheap if the sentence or question names it, or a nearby figure used it."""
        used = [fact.series for fact in self._used.values() if fact.series]
        sources = {source for each in used for source in each.sources}
        words = f"{self._words} {self._reading.evidence.questions.lower()}"
        unnamed = math.sqrt(min(6, max(1, len(table.measures) + len(table.joined))))
        stored = {
            each: 1
            if names_column(each.name, words)
            else unnamed ** (0.5 if each in sources else 1)
            for each in {source for series in every for source in series.sources}
        }

        def cost(series: Series) -> float:
            if series in used or series.operation == "count":
                return 1 if series in used else 1.5
            extra = 1.3 * series.cost if series.operands else 1
            if series.operands and series.sources[0].role == "point":
                return 1.5 if "time" in self._cues and not table.previous else 5
            if series.operation in ("gap", "change") and not ({"gap", "rest"} & self._cues):
                extra *= 2
            if series.operation in ("change", "ratio") and series.baseline < 0:
                extra *= 4
            return extra * max(stored[each] for each in series.sources) ** (
                1.3 if series.operands else 1
            )

        return {each: cost(each) for each in every}

    def _groups(self, table: IndexedResult, series_costs: dict[Series, float]) -> dict[Rows, float]:
        """The groups of rows that the figure may be about, each with its cost."""
        found: dict[Rows, float] = {}

        def add(rows: Rows, cost: float, may_be_incomplete: bool = True) -> None:
            # In a result that was cut off, more rows than were fetched may belong to the group.
            if table.size > MOST_ROWS_COMBINED and len(rows) > table.size / 2 and cost > 1.5:
                return  # Such a group takes long to add up, and nothing points to it.
            if rows and not (table.cut_off and may_be_incomplete and len(rows) > 1):
                found[rows] = min(cost, found.get(rows, cost))

        question = Span(-1, 0)
        for span, cost in (
            (self._clause, 1),
            (self._sentence, 1.5),
            (question, 2),
            (self._passage, 2.2),
        ):
            mentions = self._reading.mentions(table, span)[:20]
            own = [f.rows for e, f in self._used.items() if f.table is table and span.holds(e)]
            for rows in [*(each.rows for each in mentions), *own]:
                add(rows, cost)
            for a, b in combinations(mentions, 2):
                add(a.rows & b.rows, cost)  # "East in March"
            # Labels with no digit between them form a list, as in "East, West and North".
            lists = groupby(mentions, self._digits_before)
            for listed in [mentions, *(list(each) for _, each in lists)]:
                rows = rows_named(listed)
                is_summed = {"sum", "mean"} & self._cues or len(rows) == 1
                has_groups = any(len(each.rows) > 1 for each in listed)
                add(rows, cost * (1.2 if is_summed else 2.5), has_groups)
                add(table.all - rows, cost * (1 if "rest" in self._cues else 8))
                if len(listed) > 1 and "through" in self._cues:  # "from March to June"
                    add(frozenset(range(min(rows), max(rows) + 1)), cost * 2)
            add(
                frozenset().union(*(e for e in own if e != table.all)),
                cost * (2 if "sum" in self._cues else 5),
            )
        is_named = 1 in found.values() and "sum" not in self._cues
        add(table.all, 1.5 if is_named and table.size > 1 else 1)
        for groups in table.partitions:
            for rows in groups:
                add(rows, 1 + len(groups) ** 0.7 * (1 if len(rows) == 1 else 1.5))
        for rows in (
            {min(table.partitions[0], key=min), max(table.partitions[0], key=min)}
            if table.size
            else ()
        ):
            add(rows, 3)
        for cost, rows, is_counted in self._picked_rows(table, series_costs):
            add(rows, cost, not is_counted)
        return found

    def _digits_before(self, mention: Mention) -> int:
        return len(re.findall(r"\d", self._reading.text[self._passage.start : mention.start]))

    def _picked_rows(
        self, table: IndexedResult, series_costs: dict[Series, float]
    ) -> Iterator[tuple[float, Rows, bool]]:
        """Rows picked by rank or by value, as in "the top three" and "those above 500"."""
        said = [
            e for e in figures(self._words) if e.start + self._sentence.start != self._figure.start
        ]
        counts = {*in_words(self._words), *(each.value for each in said)}
        counts |= set(in_words(self._reading.evidence.questions))
        small = range(2, table.size) if table.size <= 15 else ()
        for count in {*small, *(int(each) for each in counts if 1 < each < table.size)}:
            cost: float = 2 if count in counts else 2 * table.size
            if not table.is_partly_seen or "first" in self._cues:
                yield cost, frozenset(range(count)), True
            yield cost, frozenset(range(table.size - count, table.size)), False
            yield 2 * cost, frozenset(range(count, table.size)), False
        limits = {
            each.value / by for each in said for by in (1, 100) if prose.is_bound(self._words, each)
        }
        limits = (
            {*limits, *list(self._reading.evidence.asked)[:6]} if "bound" in self._cues else set()
        )
        for series, cost in series_costs.items() if 2 < table.size <= MOST_ROWS_COMBINED else ():
            if series.cost > 1 or series.operation == "count" or series.role != "measure":
                continue
            values = {row: series.at(frozenset([row])) for row in table.all}
            known = {row: value for row, value in values.items() if value is not None}
            ranked = sorted(known, key=known.__getitem__)
            for count in (1, *(int(each) for each in counts if 1 < each < table.size)):
                for rows in (ranked[:count], ranked[-count:]) if not series.operands else ():
                    yield 3 * cost, frozenset(rows), False
            yield 3 * cost, table.all.difference(known), False
            for limit in {0, *limits}:
                for signs in ({1}, {-1}, {0}, {0, 1}, {0, -1}):
                    rows = [r for r, v in known.items() if (v > limit) - (v < limit) in signs]
                    yield (1.5 if limit else 2.5) * cost * len(signs), frozenset(rows), False

    def _pairs(
        self, table: IndexedResult, groups: dict[Rows, float]
    ) -> list[tuple[float, Rows, Rows]]:
        """The pairs of groups that may be compared, the cheapest first."""
        cheapest = sorted(groups, key=groups.__getitem__)[:14]
        found = {
            (a, b): groups[a] * groups[b] * (1 if len(a) == len(b) else 1.5)
            for a, b in product(cheapest, repeat=2)
            if not a & b or (b == table.all and a != b)
        }
        for rows, cost in groups.items():
            if before := table.previous.get(rows):  # "Up 12% in March" need not name February.
                found[rows, before] = cost
        return sorted(((cost, a, b) for (a, b), cost in found.items()), key=lambda each: each[0])

    def _of_other_figures(self, facts: list[Fact]) -> list[Fact]:
        """One step of arithmetic on nearby figures, the question's numbers and cheap facts."""
        text, evidence = self._reading.text, self._reading.evidence
        stated: list[tuple[Fact, Figure | None]] = []
        for figure, fact in self._used.items():
            if not prose.is_selection(text, figure):
                cost = (1.3 if self._sentence.holds(figure) else 2) + 0.15 * len(stated)
                stated.append((_operand(figure, abs(fact.value), cost), figure))
        for figure in (
            e for each in figures(evidence.questions)[:4] for e in (each, *each.other_readings())
        ):
            stated.append((_operand(figure, figure.value, 1.5), None))
        numbers = in_words(f"{self._words} {evidence.questions}")[:3]
        stated += [(Fact(each, 2.5), None) for each in numbers if each > 1]
        plain = [
            f for f in facts if f.operation in ("value", "mean") and "plain" in f.factors and f.rows
        ]
        plain.sort(key=lambda each: each.cost)
        # The only cell of another result, such as a target, is as natural as a stated number.
        read = [
            (
                f._replace(
                    cost=f.cost * (1.2 if f.table and f.table.size == 1 else 2), factors=AMOUNT
                ),
                None,
            )
            for f in plain[:20]
        ]
        across = [(a, b) for a, b in combinations(read, 2) if a[0].table is not b[0].table]
        found = [
            Fact(value, a.cost * b.cost * self._costs[name], name, factors, figures=operands)
            for pair in [*combinations(stated, 2), *product(stated, read), *across]
            for (a, x), (b, y) in (pair, pair[::-1])
            for operands in [(x, y)]
            for name, value, factors in _arithmetic(a, b)
            if value is not None
        ]
        for span in (self._sentence, self._passage):  # the sum of a list of figures
            alike = [e for e in self._nearby if e.kind == self._figure.kind and span.holds(e)]
            for count in range(3, len(alike) + 1):
                total = sum(each.value for each in alike[:count])
                found.append(
                    Fact(total, count * self._costs["sum"], "sum", {self._figure.kind: (1,)})
                )
        return found


def _operand(figure: Figure, value: float, cost: float) -> Fact:
    return (
        Fact(value / 100, cost, factors=FRACTION) if figure.kind == "percent" else Fact(value, cost)
    )


def _arithmetic(a: Fact, b: Fact) -> Iterator[tuple[str, float | None, Factors]]:
    if a.factors is b.factors:
        for name in (*_COMPARISONS, "sum", "product"):
            yield name, calculate(name, (a.value, b.value)), _COMPARISONS.get(name) or a.factors
    elif b.factors is FRACTION:  # an amount and a percentage
        for rate in (b.value, 1 + b.value, 1 - b.value):
            yield "product", a.value * rate, AMOUNT
        yield "ratio", calculate("ratio", (a.value, b.value)), AMOUNT
