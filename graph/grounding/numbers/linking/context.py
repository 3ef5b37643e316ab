"""Weighs the rows, columns and other figures that the words around one claim point to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from graph.grounding.numbers.data.evidence import topics
from graph.grounding.numbers.data.series import Rows, Series
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.links import around, clause_words, link
from graph.grounding.numbers.linking.mentions import Mention
from graph.grounding.numbers.linking.names import Name
from graph.grounding.numbers.linking.reading import QUESTION, Reading, distance
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.text.prose import Located, Span
from graph.grounding.numbers.weights import ONE, Traits, Weight, weigh

_MOST_NEIGHBOURS = 8
_MOST_MENTIONS, _MOST_NAMES = 16, 8


class Context:
    """The surroundings of an anchor, which is a figure or a word such as "rose".

    Each method takes a role: the "subject" is what the claim is about, and the "base" is what that
    is compared with.
    """

    def __init__(self, reading: Reading, anchor: Located) -> None:
        self.reading, self.anchor = reading, anchor
        self.sentence, self.clause = reading.sentence(anchor), reading.clause(anchor)
        self.passage = Span(max(0, anchor.start - prose.REACH), anchor.end + prose.REACH)
        nearby = [each for each in reading.figures(self.passage) if each != anchor]
        nearby.sort(key=lambda each: (not self.sentence.holds(each), distance(each, anchor)))
        self.neighbours = {each: reading.facts[each] for each in nearby[:_MOST_NEIGHBOURS]}
        self.adjacent = around(reading, anchor)
        self.wording = [
            *self.adjacent,
            *(f"in the clause: {each}" for each in clause_words(reading, anchor)),
            "any",
        ]
        self.mentions = cache(self._mentions)
        self.names = cache(self._names)
        self.figure = cache(self._figure)
        self.column = cache(self._column)
        self.rows = cache(self._rows)
        self._by_series = defaultdict(list)
        for figure, fact in self.neighbours.items():
            self._by_series[fact.series].append(figure)
        self._operand = cache(
            lambda table, of, role: self.column(table, of, role) * self._quoting(of, f"{role}'s")
        )
        self._links: dict[Located, Traits] = {}

    @property
    def tables(self) -> Iterator[tuple[IndexedResult, Weight]]:
        """The results that the claim may be about.

        A small number occurs in most results by chance, so an earlier turn's result counts only if
        the sentence names its rows or its topic, or points back to it.
        """
        evidence, said = self.reading.evidence, self.sentence.of(self.reading.lower)
        fresh = evidence.tables[: evidence.fresh or 1]
        yield from ((each, ONE) for each in fresh)
        is_small = isinstance(self.anchor, Figure) and self.anchor.coarse
        for table in evidence.tables[len(fresh) :]:
            own = topics(said) - topics(" ".join(each.result.sql for each in fresh))
            if self.reading.mentions(table, self.sentence) or topics(table.result.sql) & own:
                yield table, Weight(1 / 2)
            elif not (is_small and evidence.fresh) or words.POINTS_BACK.search(said):
                yield table, Weight(1 / 5)

    def weigh(self, group: str, traits: Traits, among: float = 1) -> Weight:
        """The weight of a choice, for this kind of claim."""
        return weigh(group, traits, among)

    def weigh_link(self, group: str, traits: Traits) -> Weight:
        """The weight of a label, a column's name or a figure in some role."""
        return weigh(group, traits)

    def _weigh(
        self, role: str, what: str, part: Located, peers: Sequence[Located], *more: str
    ) -> Weight:
        if part not in self._links:
            self._links[part] = link(self.reading, self.anchor, part, peers)
        return self.weigh_link(f"{role} {what}", [*self._links[part], *more])

    def link_to(self, part: Located) -> Traits:
        """Where a part that has been weighed stands, and the words between."""
        return self._links[part]

    def _mentions(self, table: IndexedResult, role: str) -> list[tuple[Weight, Mention]]:
        """The mentions of a result's rows, the likeliest in this role first."""
        every = self.reading.mentions(table, self.passage)
        near = sorted(every, key=lambda each: distance(each, self.anchor))[:_MOST_MENTIONS]
        asked = self.reading.mentions(table, QUESTION)[:4]
        found = []
        for each in (*near, *asked):
            peers = [e for e in (asked if each.start < 0 else every) if e.column == each.column]
            more = [f"sure: {each.sure}", f"a period: {each.column in table.periods}"]
            more += self._its_figures(table, each)
            if len(each.rows) < table.size:
                found.append((self._weigh(role, "label", each, peers, *more), each))
        return sorted(found, key=lambda each: -each[0].value)

    def _its_figures(self, table: IndexedResult, mention: Mention) -> list[str]:
        """A label that has a figure of its own may be done with."""
        if mention.start < 0:
            return []
        clause = self.reading.clause(mention)
        own = [
            e
            for e, f in self.neighbours.items()
            if f.table is table and f.rows <= mention.rows and clause.holds(e)
        ]
        is_alike = isinstance(self.anchor, Figure) and any(
            self.reading.are_alike(e, self.anchor) for e in own
        )
        is_nearer = any(distance(e, mention) < distance(self.anchor, mention) for e in own)
        return [f"has a figure, alike: {is_alike}, nearer: {is_nearer}"] * bool(own)

    def named(self, table: IndexedResult, rows: Rows, role: str) -> tuple[Weight, list[Mention]]:
        """The labels that pick out these rows, as "East" and "March" do together."""
        weight, left, used = ONE, table.all, list[Mention]()
        for its, mention in self.mentions(table, role):
            if rows <= mention.rows and not left <= mention.rows and len(used) < 2:
                weight, left = weight * its, left & mention.rows
                used.append(mention)
        if used:
            weight *= self.weigh(f"{role} rows", [f"{len(used)} labels, exactly: {left == rows}"])
        return weight, used

    def _figure(self, figure: Figure, role: str) -> Weight:
        """The weight of a neighbouring figure in a role."""
        more = [f"a {figure.kind} figure", f"a difference: {self.neighbours[figure].is_difference}"]
        more.append(f"{min(figure.digits, 3)} digits, a cell: {self.neighbours[figure].is_cell}")
        if isinstance(self.anchor, Figure):
            more.append(f"in the same form: {self.reading.are_alike(figure, self.anchor)}")
        return self._weigh(role, "figure", figure, self.reading.written, *more)

    def best(self, figures: Iterable[Figure], role: str) -> Weight:
        return max((self.figure(each, role) for each in figures), default=ONE)

    def _rows(self, table: IndexedResult, rows: Rows, role: str) -> Weight:
        """How far labels and other figures point to these rows."""
        weight = self.named(table, rows, role)[0]
        facts = [e for e in self.neighbours.items() if e[1].table is table and table.size > 1]
        values = (e for e, fact in facts if fact.rows == rows and not fact.against)
        # A gap is the same in both orders, so a difference only says which two groups are meant.
        gaps = (e for e, fact in facts if fact.against and rows in (fact.rows, fact.against))
        return weight * self.best(values, f"{role} row's") * self.best(gaps, "compared row's")

    def _names(self, table: IndexedResult, role: str) -> list[tuple[Weight, Name]]:
        """The words for a result's columns, the likeliest in this role first."""
        every = [e for e in self.reading.names(table) if e.start < 0 or self.passage.holds(e)]
        peers = [each for each in every if each.start >= 0]
        near = sorted(peers, key=lambda each: distance(each, self.anchor))[:_MOST_NAMES]
        found = []
        for each in (*near, *[e for e in every if e.start < 0][:_MOST_NAMES]):
            said = {e.word for e in near if e.columns & each.columns and self.clause.holds(e)}
            more = f"{min(len(said), 2)} words in the clause", *each.traits
            found.append((self._weigh(role, "column", each, peers, *more), each))
        return sorted(found, key=lambda each: -each[0].value)

    def _column(self, table: IndexedResult, column: Series, role: str) -> Weight:
        """How far the words of a stored column's name point to it."""
        return next((weight for weight, e in self.names(table, role) if column in e.columns), ONE)

    def series(self, table: IndexedResult, series: Series) -> Weight:
        """How far names and other figures point to a column, or to those that it is made of."""
        weight = self._quoting(series, "same series'")
        if not series.operands:
            return weight * self.column(table, series, "subject")
        for role, column in zip(("first operand", "second operand"), series.sources, strict=False):
            weight *= self._operand(table, column, role)
        return weight

    def _quoting(self, series: Series, role: str) -> Weight:
        return self.best(self._by_series[series], role) if series in self._by_series else ONE
