"""What a figure's clause says about it, and whether a fact disagrees with that."""

import re
from collections.abc import Iterator
from functools import cache

from graph.grounding.numbers import prose
from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.evidence import topics
from graph.grounding.numbers.figures import Figure, in_words
from graph.grounding.numbers.mentions import Mention, names_column
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Direction, Fact, Reading, distance, sign
from graph.grounding.numbers.series import Rows, Series
from graph.grounding.numbers.subjects import Roles, roles_at
from graph.grounding.numbers.tables import IndexedResult
from graph.grounding.numbers.weights import Weight, weigh

OTHER_SIDE = "it is measured from the other side of the comparison"
_PERIOD_IN_NAME = re.compile(
    r"(?<![a-z\d])(?:q[1-4]|h[12])(?![a-z\d])|(?<!\d)20\d\d(?!\d)|[去今]年"
)


def opposite(reading: Reading, word: Direction) -> str:
    shown = words.OPPOSITES[word.kind][word.sign < 0]
    return f'the answer says "{reading.whole[word.start : word.end]}", but the data show {shown}'


def direction_of(reading: Reading, figure: Figure) -> Direction | None:
    """The word whose amount the figure is, as in "fell by 8%" and "17 more"."""
    found = [
        word
        for word in reading.directions
        if distance(word, figure) < 60 and not words.HEDGE.match(reading.lower, word.start)
        for link in [
            words.AMOUNT_THEN_WORD if word.start > figure.start else words.WORD_THEN_AMOUNT
        ]
        if link.fullmatch(reading.between(word, figure))
    ]
    found.sort(key=lambda each: each.kind == "profit")  # "made 5 more" is a comparison
    return found[0] if len({each.sign for each in found}) == 1 and not figure.sign else None


class Claim:
    """A figure with the labels and the direction that its clause gives it."""

    def __init__(self, reading: Reading, figure: Figure) -> None:
        self.reading, self.figure = reading, figure
        self.sentence, self.clause = reading.sentence(figure), reading.clause(figure)
        self.passage = Span(max(0, figure.start - prose.REACH), figure.end + prose.REACH)
        self.words = self.sentence.of(reading.lower)
        self.question = reading.evidence.questions.lower()
        self.spelled = in_words(f"{self.words} {self.question}")
        self.cues = words.cues_in(self.words)
        self.sums_up = prose.sums_up(reading.text, figure)
        before = reading.lower[max(0, figure.start - 24) : figure.start]
        after = reading.lower[figure.end : figure.end + 24]
        self.seconds = 1 if figure.kind == "duration" else words.unit_after(after)
        self.conversions = list(
            words.conversions(
                after, reading.lower[self.passage.start : self.sentence.end] + self.question
            )
        )
        self.direction = direction_of(reading, figure)
        is_amount = self.direction and self.direction.kind != "profit"
        self.form = "amount"  # or what else the words right around the figure make it
        if words.POINTS.search(reading.lower, figure.start, figure.end + 12):
            self.form = "points"
        elif is_amount or figure.sign or words.DIFFERENCE.search(f"{before}#{after}"):
            self.form = "difference"
        elif figure.kind == "percent" and words.SHARE.search(f"{before}#{after}"):
            self.form = "share"
        nearby = [each for each in reading.figures(self.passage) if each.start != figure.start]
        nearby.sort(key=lambda each: (not self.sentence.holds(each), distance(each, figure)))
        self.neighbours = {each: reading.facts[each] for each in nearby[:8]}
        self.roles = cache(lambda table: roles_at(reading, table, figure))

    @property
    def tables(self) -> Iterator[tuple[IndexedResult, Weight]]:
        """The results that the figure may come from.

        A small number occurs in most results by chance, so an earlier turn's result counts only if
        the sentence names its rows or its topic, or points back to it.
        """
        evidence = self.reading.evidence
        fresh = evidence.tables[: evidence.fresh or 1]
        yield from ((each, weigh()) for each in fresh)
        for table in evidence.tables[len(fresh) :]:
            own = topics(self.words) - topics(" ".join(each.result.sql for each in fresh))
            if self.reading.mentions(table, self.sentence) or topics(table.result.sql) & own:
                yield table, weigh(among=2)
            elif not (self.figure.coarse and evidence.fresh) or words.POINTS_BACK.search(
                self.words
            ):
                yield table, weigh(among=5)

    def objection(self, fact: Fact) -> str | None:
        """Why the clause cannot mean this fact. It is None unless the evidence is clear."""
        if self.figure.sign and _is_signed(fact):
            is_backward = fact.is_difference and self._order(fact, "change") < 0
            if is_backward or sign(fact.value) == -self.figure.sign:
                return "its sign is the opposite in the data"
        return self._wrong_rows(fact) or self._wrong_column(fact) or self._wrong_direction(fact)

    def _wrong_rows(self, fact: Fact) -> str | None:
        table = fact.table
        if not (table and fact.series and fact.rows) or fact.series.is_constant:
            return None
        for roles in self.roles(table):
            given = self._misplaced_pair(fact, roles) if fact.against else self._owners(fact, roles)
            if given := [each for each in given if each.sure]:
                own = " against ".join(table.name_of(e) for e in (fact.rows, fact.against) if e)
                said = self.reading.whole[given[0].start : given[0].end]
                return f"it is the figure for {own}, not for {said}"
        return None

    def _owners(self, fact: Fact, roles: Roles) -> list[Mention]:
        """The labels that the figure is clearly given to, if the fact is of other rows."""
        reading, owners = self.reading, roles.owners
        if not (owners and fact.table) or _names(owners, fact.rows | fact.against):
            return []
        if len(fact.rows) > sum(len(each.rows) for each in owners):  # "East leads the others' 500."
            return []
        if roles.attached:
            return owners
        if owners[0].start > self.figure.start or prose.is_bound(reading.text, self.figure):
            return []
        # A label that has its own figure may be followed by one for a row that was not recognised.
        for other in reading.figures(Span(reading.clause(owners[0]).start, self.figure.start)):
            own = reading.facts[other]
            if fact.is_like(own) and any(own.rows <= each.rows for each in owners):
                return []
        is_carried = not any(map(self.clause.holds, owners))
        for each in reading.mentions(fact.table, self.sentence if is_carried else self.clause):
            is_rival = each.dimension == owners[0].dimension and each.rows & fact.rows
            if is_rival and self._is_free(each):
                return []
        start = reading.clause(owners[-1]).end if is_carried else owners[-1].end
        return [] if words.AGAINST.search(reading.lower, start, self.figure.start) else owners

    def _is_free(self, mention: Mention) -> bool:
        """Whether no other figure in the label's clause is nearer to it than this one."""
        found = filter(self.reading.clause(mention).holds, self.reading.written)
        return min(found, key=lambda e: distance(e, mention), default=self.figure) == self.figure

    def _misplaced_pair(self, fact: Fact, roles: Roles) -> list[Mention]:
        """The labels that name neither of two rows that are compared."""
        if roles.objects and fact.table and not _names(roles.objects, fact.rows | fact.against):
            labels = fact.table.labels[roles.objects[0].dimension[0]]
            differ = labels.get(min(fact.rows)) != labels.get(min(fact.against))
            between = self.reading.between(roles.objects[0], self.figure)
            if differ and len(between) < 25 and not re.search(r"\d", between):
                return roles.objects
        if fact.table and not roles.objects and self._order(fact, "change") > 0:
            # A change belongs to the period that it led to.
            named = [each for each in roles.subjects if self.clause.holds(each)]
            is_change = self.figure.sign or (self.direction and self.direction.kind == "change")
            if is_change and _names(named, fact.against) and not _names(named, fact.rows):
                return named
        return self._owners(fact, roles if not roles.objects else roles._replace(attached=[]))

    def _wrong_column(self, fact: Fact) -> str | None:
        """The same for periods that are columns, such as `sales_2025` and `sales_2026`."""
        if not (fact.table and fact.series and fact.operation == "value"):
            return None
        clause = self.clause.of(self.reading.lower)
        own, said = (_PERIOD_IN_NAME.findall(each) for each in (fact.series.name.lower(), clause))
        if len(own) != 1 or len(said) != 1 or own == said or words.AGAINST.search(clause):
            return None
        if any(said[0] in each.name.lower() for each in fact.table.measures):
            return f"it is from the column {fact.series.name}, not from {said[0]}"
        return None

    def _wrong_direction(self, fact: Fact) -> str | None:
        word, series = self.direction, fact.series
        if not word or not _is_signed(fact) or words.RANK.search(self.words):
            return None
        if word.kind == "profit":
            is_meant = (
                bool(series and words.PROFIT_COLUMN.search(series.name.lower()))
                and not fact.against
            )
        elif word.kind == "speed":
            is_meant = fact.is_difference and bool(series and series.seconds)
        else:  # Only a change says which way a stored difference was taken.
            is_meant = fact.is_difference and (word.kind == "change" or not fact.is_cell)
            if not is_meant and words.TARGET.match(self.reading.lower, word.end, self.figure.start):
                is_meant = fact.is_difference and _is_excess(fact)
        # Each difference is listed in both orders. The clause must allow the order and the sign.
        order = self._order(fact, word.kind) if is_meant else 0
        if is_meant and (order < 0 or sign(fact.value) == -word.sign):
            is_true = sign(fact.value) * order == word.sign
            return OTHER_SIDE if is_true else opposite(self.reading, word)
        return None

    def _order(self, fact: Fact, kind: str) -> int:
        """1 if the clause takes the fact's two sides in its order, -1 if in reverse, or else 0."""
        table, series, lower = fact.table, fact.series, self.reading.lower
        than = words.THAN.search(lower, self.clause.start, self.clause.end)
        if not (table and series):
            # Of two stated figures, the one after "than" or "from" is the second side.
            second = Span(than.end(), min(than.end() + 12, self.clause.end)) if than else Span(0, 0)
            a, b = (bool(each and second.holds(each)) for each in fact.operands or (None, None))
            return b - a
        if not fact.against:
            is_pair = len(series.operands) == 2 and series.is_simple
            return self._column_order(series, kind, than) if is_pair else 0
        when = [table.time.get(min(each), ()) for each in (fact.rows, fact.against)]
        in_time = (when[0] > when[1]) - (when[0] < when[1]) if not fact.rows & fact.against else 0
        if kind == "change" and in_time:
            return in_time
        for roles in self.roles(table) if kind != "change" or than else ():
            for mentions, side in ((roles.objects, -1), (roles.subjects, 1)):
                if order := _names(mentions, fact.rows) - _names(mentions, fact.against):
                    return order * side
        return in_time if than and words.EARLIER.search(lower, than.end(), self.clause.end) else 0

    def _column_order(self, series: Series, kind: str, than: re.Match[str] | None) -> int:
        if kind == "change":
            return series.baseline
        split = than.start() if than else max(self.figure.end, self.clause.start)
        for start, end, side in ((split, self.clause.end, -1), (self.clause.start, split, 1)):
            text = self.reading.lower[start:end]
            a, b = (names_column(e.name, text, series.operands) for e in series.operands)
            if a != b and (than or series.baseline):
                return (a - b) * side
        return series.baseline if than else 0


def _names(mentions: list[Mention], rows: Rows) -> bool:
    return any(not each.rows.isdisjoint(rows) for each in mentions)


def _is_excess(cell: Fact) -> bool:
    """Whether the cell equals one column less another that is its budget or target."""
    every = cell.table.series if cell.table else ()
    gaps = (e.at(cell.rows) for e in every if e.operation == "gap" and e.baseline > 0)
    return any(gap and abs(gap - cell.value) < 0.01 for gap in gaps)


def _is_signed(fact: Fact) -> bool:
    """Whether the fact's sign means something: costs may be stored as positive or as negative."""
    series = fact.series
    if not (series and fact.table):
        return fact.is_difference
    if series.role != "measure":
        return False
    if fact.against or series.operands:  # "The loss grew" is a fall.
        rows = fact.rows | fact.against
        return (
            fact.is_difference
            and series.is_simple
            and all((e.at(rows) or 0) >= 0 for e in series.sources)
        )
    return series.has_negatives or bool(words.SIGNED_COLUMN.search(series.name.lower()))
