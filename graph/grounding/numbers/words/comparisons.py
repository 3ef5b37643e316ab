"""Lists what a word such as "rose", "fewer" or "loss" may compare, and whether that is so."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, permutations
from math import log
from typing import NamedTuple

from graph.grounding.numbers.data.series import Rows, Series, are_alike
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.groups import Groups, Pairs, pairs_of, simple_groups
from graph.grounding.numbers.linking.links import around, tokens
from graph.grounding.numbers.linking.names import words_of
from graph.grounding.numbers.linking.reading import Direction, Fact, Reading, sign
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.weights import ONE, Weight
from graph.grounding.numbers.words.context import WordContext, signs
from graph.grounding.numbers.words.statements import Interpretation, Statement

_MOST_SERIES, _MOST_COLUMNS, _MOST_GROUPS, _MOST_PAIRS = 6, 9, 4, 24


class _Sides(NamedTuple):
    """The value of a comparison's subject and that of its base."""

    subject: float
    base: float
    series: Series | None
    parts: tuple[Weight, ...]


def comparisons(reading: Reading) -> Iterator[Statement]:
    signed = [Direction(e.start, e.end, e.sign, "sign") for e in reading.facts if e.sign]
    return (_Comparison(reading, e).statement() for e in (*reading.directions, *signed[:20]))


class _Comparison(WordContext):
    def __init__(self, reading: Reading, word: Direction) -> None:
        super().__init__(
            reading, word, "change" if word.kind in ("change", "sign") else "comparison"
        )
        self._stated = {e: fact for e, fact in self.neighbours.items() if self.sentence.holds(e)}
        after = (e for e in self._stated if e.start >= word.end and self.clause.holds(e))
        self._following = list(after)[:1] if word.kind not in ("change", "sign") else []
        self._amounts: set[Figure] = set()  # the figures that fit some two sides' difference
        self._as_amount = cache(self._weigh_amount)
        self._values = defaultdict(list)
        for figure, fact in self.neighbours.items():
            if fact.operation in ("value", "mean", "share"):
                self._values[fact.series, fact.rows].append(figure)

    def statement(self) -> Statement:
        every = [e for table, weight in list(self.tables)[:3] for e in self._in(table, weight)]
        found = []
        for subject, base, series, parts in (*every, *self._of_figures(), *self._rounded()):
            if subject != base:
                parts = *parts, self._amount(subject, base)
                for way, weight, traits in self.ways_round(series, *signs(subject, base)):
                    truth = sign(subject - base) * way == self.word.sign
                    found.append(Interpretation((*parts, weight), truth, (subject, base), traits))
        near = [each for each in self._stated if self.clause.holds(each)]
        amounts = [each for each in near if each in self._amounts]
        said = self.reading.whole[self.word.start : self.word.end]
        shown = words.OPPOSITES[self.word.kind][self.word.sign < 0]
        why = f'the answer says "{said}", but the data show {shown}'
        place = (amounts or near)[0] if near else self.word
        return self._statement(found, place, why, *self._clarity())

    def _clarity(self) -> Iterator[str]:
        """How plainly a figure next to the word gives its amount."""
        yield f"an amount in the sentence: {bool(self._amounts)}"
        for each, fact in self._stated.items():
            if (gap := len(tokens(self.reading.between(each, self.word)))) < 3:
                side = "a figure " + ("before" if each.start < self.word.start else "after")
                yield f"{side}, an amount: {each in self._amounts}, {fact.is_difference}"
                yield f"{side}, from a table: {bool(fact.table)}, {gap} tokens away"

    def _amount(self, subject: float, base: float) -> Weight:
        """The weight of a figure that says by how much these two differ."""
        gap, found = subject - base, []
        for each, fact in self._stated.items():
            scale = 100 if each.kind == "percent" else 1
            ways = {"gap": gap, "gap in points": gap * 100} if each.kind != "times" else {}
            if each.kind != "plain" and base:
                ways = {"change": gap / base * scale, "ratio": subject / base * scale} | ways
            way = next((name for name, value in ways.items() if each.fits(value)), None)
            is_converted = fact.is_difference and abs(abs(fact.stored) - abs(gap)) < abs(gap) / 1e6
            # Beside a much smaller value, a side's own figure also fits their difference.
            is_a_side = bool(base) and fact.is_cell and fact.stored in (subject, base)
            if (way or is_converted) and not is_a_side:
                found.append(self._as_amount(each, way or "gap"))
                self._amounts.add(each)
        return max(found, default=ONE)

    def _weigh_amount(self, figure: Figure, way: str) -> Weight:
        traits = figure.kind, f"{min(figure.digits, 3)} digits", self.neighbours[figure].operation
        return self.figure(figure, "amount") * self.weigh("amount", [f"{way}, {e}" for e in traits])

    def _of_kind(self, group: str, traits: list[str]) -> Weight:
        return self.weigh(group, traits + [f"{self.word.kind}: {each}" for each in traits])

    def _quoted(self, series: Series, rows: Rows, role: str) -> Weight:
        """The weight of a figure that gives this side's value."""
        return self.best(self._values.get((series, rows), ()), f"{role} value")

    def _in(self, table: IndexedResult, of_table: Weight) -> Iterator[_Sides]:
        facts = [each for each in self._stated.values() if each.table is table]
        every = simple_groups(self, table, "subject")
        pairs = self._pairs(table, every, facts)
        groups = dict(list(every.items())[:_MOST_GROUPS])
        # A figure may be of a group that only its own search puts together, such as "the top two".
        own = self.weigh("subject rows", ["a figure's"])
        for rows in (each.rows for each in facts):
            groups[rows] = every.get(rows) or own * self.rows(table, rows, "subject")
        for series, weight in self.likeliest_series(table, _MOST_SERIES):
            yield from self._of_rows(table, series, pairs, weight * of_table)
            yield from self._with_zero(series, groups, weight * of_table)
            yield from self._with_a_figure(series, groups, weight * of_table)
        yield from self._of_columns(table, groups, of_table)

    def _pairs(self, table: IndexedResult, groups: Groups, facts: list[Fact]) -> Pairs:
        every = pairs_of(self, table, groups)
        found = {e: every[e] for e in sorted(every, key=every.__getitem__)[-_MOST_PAIRS:]}
        own = self.weigh("pair", ["a figure's"])
        for fact in facts:
            for a, b in permutations((fact.rows, fact.against)) if fact.against else ():
                weight = own * self.rows(table, a, "subject") * self.rows(table, b, "base")
                found[a, b] = every.get((a, b), weight)
        return found

    def _of_rows(
        self, table: IndexedResult, series: Series, pairs: Pairs, weight: Weight
    ) -> Iterator[_Sides]:
        """As in "East sold more than West" and "it rose in May"."""
        for (rows, base), of_pair in pairs.items() if series.has_direction else ():
            a, b = map(series.at if len(rows) == len(base) else series.mean, (rows, base))
            if a is not None and b is not None:
                form = (
                    self.form("two groups"),
                    self.form(f"later: {table.order_in_time(rows, base)}"),
                )
                quoted = self._quoted(series, rows, "subject"), self._quoted(series, base, "base")
                yield _Sides(a, b, series, (*form, weight, of_pair, *quoted))

    def _with_zero(self, series: Series, groups: Groups, weight: Weight) -> Iterator[_Sides]:
        """As in "Retail lost 1,200", where the profit or the change is stored."""
        traits = [f"a difference: {series.is_difference}", f"negatives: {series.has_negatives}"]
        traits += [f"signed: {series.is_signed}", f"of {series.measures}", *words_of(series.name)]
        weight *= self.form("with zero") * self._of_kind("zero", traits)
        for rows, of_rows in groups.items() if not series.operands else ():
            if (value := series.at(rows)) is not None:
                yield _Sides(
                    value, 0, series, (weight, of_rows, self._quoted(series, rows, "signed"))
                )

    def _with_a_figure(self, series: Series, groups: Groups, weight: Weight) -> Iterator[_Sides]:
        """As in "only East is above 90%", where the figure is a threshold."""
        for figure in self._following:
            factors = series.factors.get(figure.kind, ())
            for rows, of_rows in groups.items() if factors else ():
                if not (value := series.at(rows)):
                    continue
                bases = (figure.value * (figure.sign or 1) / each for each in factors)
                base = min(bases, key=lambda each: abs(log((abs(each) or 1) / abs(value))))
                traits = [
                    f"near in size: {min(3, round(abs(log((abs(base) or 1) / abs(value)))))}",
                    f"a {figure.kind} figure, of {series.measures}",
                    f"the figure is a {self.neighbours[figure].operation}",
                ]
                own = self.form("a threshold") * self.weigh("threshold", traits)
                own *= self.figure(figure, "threshold")
                quoted = self._quoted(series, rows, "subject")
                yield _Sides(value, base, series, (own, weight, of_rows, quoted))

    def _rounded(self) -> Iterator[_Sides]:
        """As in "just over 4 minutes", where the figure is the subject's own value, rounded."""
        for figure in self._following:
            fact = self.neighbours[figure]
            traits = [f"a {fact.operation}", f"{min(figure.digits, 4)} digits"]
            own = self.form("rounded") * self.weigh("rounding", traits)
            yield _Sides(abs(fact.value), figure.value, None, (own, self.figure(figure, "rounded")))

    def _of_columns(
        self, table: IndexedResult, groups: Groups, of_table: Weight
    ) -> Iterator[_Sides]:
        """As in "spending was over budget"."""
        columns = [e for e in (*table.columns, *table.joined) if e.role != "id"][:_MOST_COLUMNS]
        for first, second in (e for e in permutations(columns, 2) if e[0].role == e[1].role):
            own, other = words_of(first.name), words_of(second.name)
            traits = [
                f"later: {first.follows(second)}",
                f"alike: {are_alike(first, second)}",
                f"stored first: {columns.index(first) < columns.index(second)}",
                f"of one unit: {first.is_rate == second.is_rate}",
                f"of one kind: {first.measures == second.measures}",
                f"share a word: {not set(own).isdisjoint(other)}",
                f"differences: {first.is_difference or second.is_difference}",
            ]
            named = [*(f"subject: {e}" for e in own), *(f"base: {e}" for e in other)]
            traits.append(f"subject: {first.merit}, base: {second.merit}")
            weight = self._of_kind("columns", traits) * self.weigh("columns' names", named)
            weight *= self.suits(first)
            weight *= self.column(table, first, "subject") * self.column(table, second, "base")
            form = self.form("two columns"), self.form(f"later: {first.follows(second)}")
            for rows, of_rows in groups.items():
                a, b = first.at(rows), second.at(rows)
                if a is not None and b is not None:
                    quoted = (
                        self._quoted(first, rows, "subject"),
                        self._quoted(second, rows, "base"),
                    )
                    yield _Sides(a, b, first, (*form, of_table, weight, of_rows, *quoted))

    def _of_figures(self) -> Iterator[_Sides]:
        """As in "91%, below the 95% target", whatever the two figures were traced to."""
        near = sorted(list(self.neighbours)[:6], key=lambda each: each.start)
        for first, second in combinations(near, 2):
            sizes = self._in_one_unit(first, second)
            if not sizes or self.reading.breaks_between(first, second)[0] > 1:
                continue
            joined = self._joining(first, second)
            for a, b in permutations((first, second)):
                x, y = self.neighbours[a], self.neighbours[b]
                traits = [
                    f"of one series: {x.is_like(y)}, in one form: {self.reading.are_alike(a, b)}",
                    f"near in size: {abs(sizes[a]) / 4 <= abs(sizes[b]) <= abs(sizes[a]) * 4}",
                    f"the base is a {y.operation}",
                    f"of one row: {x.rows == y.rows}, of one series: {x.series is y.series}",
                ]
                parts = (
                    self.form("two figures") * self.form(f"later: {x.follows(y)}"),
                    self.weigh("figures", traits) * (self.suits(x.series) if x.series else ONE),
                    self.weigh(f"figures, subject first: {a is first}", joined),
                    self.figure(a, "subject value") * self.figure(b, "base value"),
                )
                yield _Sides(sizes[a], sizes[b], x.series, parts)

    def _in_one_unit(self, *pair: Figure) -> dict[Figure, float] | None:
        x, y = facts = [self.neighbours[each] for each in pair]
        if x.is_like(y) and x.is_signed and y.is_signed:
            return {pair[0]: x.stored, pair[1]: y.stored}
        seconds = [self.reading.seconds(each) for each in pair]
        if pair[0].kind != pair[1].kind and not all(seconds):
            return None
        return {
            each: (fact.value if fact.is_signed else each.value * (each.sign or 1))
            * ((all(seconds) and unit) or 1)
            for each, fact, unit in zip(pair, facts, seconds, strict=True)
        }

    def _joining(self, first: Figure, second: Figure) -> list[str]:
        """What tells the base from the subject, as in "from 5 to 7" and "7 against 5"."""
        between = tokens(self.reading.between(first, second))
        return [
            *(f"between: {each}" for each in dict.fromkeys(between) if len(between) < 9),
            *(f"first: {each}" for each in around(self.reading, first)[:2]),
            *(f"then: {each}" for each in around(self.reading, second)[:2]),
            f"figures between: {min(between.count('#'), 2)}",
            f"before the word: {sum(each.start < self.word.start for each in (first, second))}",
        ]
