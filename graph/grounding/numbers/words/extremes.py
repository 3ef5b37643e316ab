"""Lists what a word such as "highest" or "worst" may rank, and whether that is so."""

from collections.abc import Iterator, Sequence

from graph.grounding.numbers.data.series import Rows, Series, apply, are_alike
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.groups import simple_groups
from graph.grounding.numbers.linking.reading import QUESTION, Direction, Reading
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.weights import ONE, Weight
from graph.grounding.numbers.words.context import WordContext, signs
from graph.grounding.numbers.words.statements import Interpretation, Statement

_MOST_SERIES, _MOST_SUBJECTS = 10, 6
# Most rows are at neither end of most columns, so that is weaker evidence than the wrong end is.
_BETWEEN = Weight(0.2)
# A query that takes max() or the first row says which end it has. The labels of meanings that the
# weights are fitted to were mostly made without seeing the SQL, so they understate that.
_BY_SQL = Weight(20)
_OF_A_CHANGE = words.OF_A_CHANGE, words.ROSE, words.FELL, words.BETTER, words.WORSE, words.LOST

# What is ranked, the subject's value, and the values of its rivals.
_Ranking = tuple[str, float, Sequence[float | None]]


def extremes(reading: Reading) -> Iterator[Statement]:
    return (_Extreme(reading, word).statement() for word in reading.extremes)


class _Extreme(WordContext):
    def __init__(self, reading: Reading, word: Direction) -> None:
        super().__init__(reading, word, "extreme")
        said = reading.lower[self.clause.start : self.clause.end + 12]
        self._is_of_a_change = any(each.search(said) for each in _OF_A_CHANGE)
        if self._is_of_a_change:  # "It improved the most" may rank the gap between two columns.
            self.shapes |= {"gap, alike: True", "change, alike: True"}
        self.own += [
            f"qualified: {bool(words.QUALIFIED.search(self.said))}",
            f"opens the answer: {self.sentence.start == 0}",
            f"of a change: {self._is_of_a_change}",
        ]

    def statement(self) -> Statement:
        found = [e for table, weight in list(self.tables)[:3] for e in self._in(table, weight)]
        near = [each for each in self.neighbours if self.clause.holds(each)]
        said = self.reading.whole[self.word.start : self.word.end]
        why = f'the rows do not support "{said}" here'
        return self._statement(found, near[0] if near else self.word, why)

    def _in(self, table: IndexedResult, of_table: Weight) -> Iterator[Interpretation]:
        every = self.likeliest_series(table, _MOST_SERIES)
        for rows, of_rows in list(simple_groups(self, table, "subject").items())[:_MOST_SUBJECTS]:
            rivals = self._rivals(table, rows)
            same = {e: f.series for e, f in self.neighbours.items() if f.rows == rows}
            for series, of_series in every:
                quoted = self.best((e for e, its in same.items() if its is series), "subject value")
                parts = of_table, of_rows, of_series, quoted
                for form, own, others in self._rankings(table, series, rows, rivals):
                    by_sql = _BY_SQL if form == "the query's choice" else ONE
                    yield from self._ranked(series, own, others, (*parts, self.form(form), by_sql))
            # The question may ask for one end, and the query have put that end first.
            question = self.reading.evidence.questions.lower()
            high, low = (bool(each.search(question)) for each in words.EXTREMES[self.word.kind])
            if high != low and rows == {0} and "order by" in table.result.sql.lower():
                is_true = high - low == self.word.sign
                yield Interpretation((of_table, of_rows, self.form("as asked")), is_true)

    def _rivals(self, table: IndexedResult, rows: Rows) -> dict[str, list[Rows]]:
        """The groups that these rows may be ranked among. The first is all their peers."""
        peers = next((groups for groups in table.partitions if rows in groups), [])
        peers = [each for each in peers if each != rows]
        # A row such as "other", or one that the answer deals with apart, may be out of the running.
        said = self.reading.mentions(table, self.passage)
        before = [each.rows for each in said if each.end <= self.clause.start]
        after = [each.rows for each in said if each.start > self.clause.end]
        named = [
            e.rows for at in (self.sentence, QUESTION) for e in self.reading.mentions(table, at)
        ]
        scope = next((each for each in table.groups_around(rows) if each in named), table.all)
        fewer = {
            "rows not yet named": [each for each in peers if each not in before],
            "rows not named later": [each for each in peers if each not in after],
            "real rows": [each for each in peers if not table.is_catch_all(each)],
            "rows next to it": [e for e in peers if abs(min(e) - min(rows)) < 3 or table.size < 8],
            "rows of its group": [each for each in peers if each < scope],
        }
        return {"all rows": peers} | {
            k: left for k, left in fewer.items() if len(left) < len(peers)
        }

    def _rankings(
        self, table: IndexedResult, series: Series, rows: Rows, rivals: dict[str, list[Rows]]
    ) -> Iterator[_Ranking]:
        own, peers = series.at(rows), rivals["all rows"]
        if own is None:
            return
        if not series.has_direction:
            sizes = (value for each in peers if (value := series.at(each)) and value * own > 0)
            yield "sizes", abs(own), [*map(abs, sizes)]
            return
        for form, groups in rivals.items():
            yield form, own, [series.at(each) for each in groups]
        if end := table.end_of(series):  # The rivals are the rows that the query left out.
            yield "the query's choice", own, [own - end * abs(own) / 2]
        if series in table.measures:
            alike = [
                e for e in table.measures if are_alike(e, series) and e.is_rate == series.is_rate
            ]
            yield "columns", own, [each.at(rows) for each in alike if each is not series]
        has_steps = self._is_of_a_change and (len(rows) == 1 or table.time)
        for operation in ("gap", "change") if has_steps else ():
            step, *others = (_step(table, series, each, operation) for each in (rows, *peers))
            if step is not None:
                yield f"steps, in time: {bool(table.time)}", step, others

    def _ranked(
        self, series: Series, own: float, rivals: Sequence[float | None], parts: tuple[Weight, ...]
    ) -> Iterator[Interpretation]:
        known = [each for each in rivals if each is not None]
        for way, weight, traits in (
            self.ways_round(series, *signs(own)) if set(known) - {own} else ()
        ):
            end = way * self.word.sign
            # "The smallest loss" is among the losses.
            among = ([e for e in known if e * own >= 0] if end * own < 0 else []) or known
            is_at_end = all((own - each) * end >= 0 for each in among)
            is_between = min(known) < own < max(known) and not is_at_end
            own_parts = *parts, weight, _BETWEEN if is_between else ONE
            traits = [
                *traits,
                f"between: {is_between}",
                f"between: {is_between}, {min(len(known), 8) // 3}",
            ]
            yield Interpretation(own_parts, is_at_end, (own,), traits)


def _step(table: IndexedResult, series: Series, rows: Rows, operation: str) -> float | None:
    """The change from the period or the row before."""
    before = table.previous.get(rows) if table.time else frozenset([min(rows) - 1]) & table.all
    a, b = series.at(rows), series.at(before) if before else None
    return None if a is None or b is None else apply(operation, (a, b))
