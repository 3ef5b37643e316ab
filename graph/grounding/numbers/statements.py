"""Checks the claims that need no figure: "East sold most", "it fell in May", "A is above B"."""

import re
from collections.abc import Iterator
from itertools import product

from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.claims import direction_of, opposite
from graph.grounding.numbers.evidence import topics
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import Mention, names_column, rows_named
from graph.grounding.numbers.pairs import compare, stated_sides
from graph.grounding.numbers.prose import Located, Span
from graph.grounding.numbers.reading import Direction, Problem, Reading, distance, sign
from graph.grounding.numbers.series import Rows, Series
from graph.grounding.numbers.subjects import roles_at
from graph.grounding.numbers.tables import IndexedResult

_FROM = re.compile(r"(?:\b(?:from|von|desde)|[从由])(?:[^,;，\d]|\d+ ?[年月]){0,24}$")
_THEN_FROM = re.compile(r"[,，] ?(?:going )?(?:from|[从由])(?:[^,;，\d]|\d+ ?[年月])*")
_TO = re.compile(
    r"(?:\b(?:to|auf|a|hasta)|[到至]了?)(?: about| just| only| ?\d+ ?[年月]的?)?[ 约*$€£¥]*$"
)


def wrong_directions(reading: Reading) -> Iterator[Problem]:
    """The words for a direction that their own figures, or else all the data, contradict."""
    plain = [figure for figure, fact in reading.facts.items() if not fact.is_difference]
    with_amount = {direction_of(reading, each) for each in reading.written if each not in plain}
    for word in (*reading.directions, *reading.find(words.MERITS)):
        if word.kind == "profit" or words.RANK.search(reading.sentence(word).of(reading.lower)):
            continue
        judge = _changes if word.kind == "change" else _comparisons
        signs = set(stated_sides(reading, word))
        if not signs and word.kind in ("change", "merit"):
            signs = set(_from_and_to(reading, word))
        if not (signs or word in with_amount or word.kind == "merit"):
            signs = set(judge(reading, word))
        if signs == {-word.sign}:
            after = reading.figures(Span(word.end, reading.clause(word).end))
            place: Located = after[-1] if after else word
            yield Problem(place.start, place.end, opposite(reading, word))


def _from_and_to(reading: Reading, word: Direction) -> Iterator[int]:
    """The way that the figures go in "it fell from 12 to 10" or "10, down from 12"."""
    sentence, clause, lower = reading.sentence(word), reading.clause(word), reading.lower
    every = reading.figures(sentence)
    stop = min([sentence.end, *(e.start for e in reading.directions if e.start > clause.end)])
    mine = reading.figures(Span(clause.start, stop))
    start = next((e for e in mine if _FROM.search(lower, clause.start, e.start)), None)
    end = next((e for e in mine if _TO.search(lower, clause.start, e.start)), None)
    others = (e for e in reading.directions if clause.holds(e) and e.kind != "profit")
    if start and all(each.sign == word.sign for each in others):
        alike = [
            e
            for e in every
            if e.end < start.start and reading.facts[e].is_like(reading.facts[start])
        ]
        other = end if end and end != start else alike[-1] if len(alike) == 1 else None
        is_near = clause.holds(start) or _THEN_FROM.fullmatch(lower, clause.end, start.start)
        is_amount = other and other != end and direction_of(reading, other)
        if other and other.kind == start.kind and is_near and not is_amount:
            yield compare(reading, word, other, start)


def _changes(reading: Reading, word: Direction) -> Iterator[int]:
    """Each way that the data went, of those that a word such as "rose" may speak of."""
    clause, lower = reading.clause(word), reading.lower
    end = next(
        (e for e in reading.figures(clause) if _TO.search(lower, clause.start, e.start)), None
    )
    said = clause.of(lower)
    is_alone = sum(map(clause.holds, reading.directions)) == 1 and not words.OF_A_CHANGE.search(
        said
    )
    if not (is_alone and words.VERB.fullmatch(lower, word.start, word.end)):
        return
    for table in reading.evidence.tables:
        rows = _subject(reading, table, word) or table.all
        if end and reading.facts[end].table is table:
            rows = reading.facts[end].rows
        steps = [(a, b) for a, b in table.previous.items() if a == rows]
        steps = steps or [(a, b) for a, b in table.previous.items() if a <= rows]
        # The change may also be meant since the start, or since a period that is named.
        earlier = [each.rows for roles in roles_at(reading, table, word) for each in roles.objects]
        if len(steps) == 1 and (earlier or end or words.AGAINST.search(said)):
            steps += [(rows, each) for each in earlier or table.previous.values() if each != rows][
                :1
            ]
        for series in _meant(reading, table, word, rows) if steps else ():
            for later, before in steps:
                x, y = series.at(later) or 0, series.at(before) or 0
                yield sign(x - y) if min(x, y) >= 0 and not series.is_difference else 0


def _comparisons(reading: Reading, word: Direction) -> Iterator[int]:
    """How the two sides of a word such as "higher" compare, in each series that may be meant."""
    sentence, clause, lower = reading.sentence(word), reading.clause(word), reading.lower
    if not words.THAN.search(clause.of(lower)) or words.HEDGE.match(lower, word.start):
        return
    before = reading.figures(Span(reading.with_antecedent(word).start, word.start))
    after = reading.figures(Span(word.end, sentence.end))
    if before and after and words.NO_SUBJECT.fullmatch(lower, clause.start, word.start):
        a, b = reading.facts[before[-1]], reading.facts[after[0]]  # "28, below France's 31"
        if a.is_like(b) and word.kind == "size" and "," not in reading.between(word, after[0]):
            yield compare(reading, word, before[-1], after[0])
            return
    for table in reading.evidence.tables:
        for roles in roles_at(reading, table, word):
            rows, other = _sure_rows(roles.subjects), _sure_rows(roles.objects)
            if rows and len(rows) == len(other) and rows.isdisjoint(other):
                for series in _meant(reading, table, word, rows):
                    x, y = series.at(rows) or 0, series.at(other) or 0
                    is_clear = min(x, y) >= 0 and (word.kind == "size" or bool(series.seconds))
                    yield sign(x - y) if is_clear and len(rows) == 1 else 0


def wrong_extremes(reading: Reading) -> Iterator[Problem]:
    """The words such as "highest" that no result bears out."""
    for word in reading.find(words.EXTREMES):
        if words.QUALIFIED.search(reading.clause(word).of(reading.lower)):
            continue
        yield from _against_the_query(reading, word)
        meant = [
            (table, series, rows)
            for table in reading.evidence.tables
            if (rows := _subject(reading, table, word))
            for series in _meant(reading, table, word, rows)
        ]
        if meant and not any(_may_be_at_the_end(reading, word, *each) for each in meant):
            table, _, rows = meant[0]
            place = _quoted(reading, table, word, rows) or word
            said = reading.whole[word.start : word.end]
            reason = f'the rows do not support "{said}" for {table.name_of(rows)}'
            yield Problem(place.start, place.end, reason)


def _against_the_query(reading: Reading, word: Direction) -> Iterator[Problem]:
    """As in "the smallest is 500", where the query asked for the largest."""
    clause, said = reading.clause(word), reading.whole[word.start : word.end]
    high, low = words.EXTREMES[word.kind]
    own, other = (high, low) if word.sign > 0 else (low, high)
    is_asked = own.search(reading.evidence.questions.lower())
    is_unclear = other.search(clause.of(reading.lower)) or said.lower() in ("most", "least")
    for figure in reading.figures(clause)[:1] if not (is_asked or is_unclear) else ():
        fact = reading.facts[figure]
        if fact.table and fact.series and fact.is_cell and fact.value > 0:
            is_comparable = word.kind == "size" or fact.series.seconds
            if is_comparable and fact.table.end_of(fact.series) == -word.sign:
                reason = f'the answer says "{said}", but the query asked for the other end'
                yield Problem(figure.start, figure.end, reason)


def _may_be_at_the_end(
    reading: Reading, word: Direction, table: IndexedResult, series: Series, rows: Rows
) -> bool:
    span, name = reading.clause(word), series.name.lower()
    clause, own = span.of(reading.lower), series.at(rows)
    peers = next((groups for groups in table.partitions if rows in groups), None)
    is_unclear = (word.kind == "speed" and not series.seconds) or words.RANK.search(name)
    if not peers or is_unclear or table.cut_off:
        return True
    changes = [e for e in reading.directions if e.kind == "change" and span.holds(e)]
    is_change = bool(changes or words.OF_A_CHANGE.search(clause))
    if own is None or (is_change and not series.is_difference):
        return True
    # "The biggest loss" and "the largest change" may be at either end.
    ends = (1, -1) if is_change or own < 0 else (word.sign,)
    if words.OF_A_LOSS.search(clause) and max(series.each(table.all), default=0) < 0:
        return all((abs(own) - abs(series.at(e) or own)) * word.sign >= 0 for e in peers)
    # A row may be the highest only among those that share its region, month or the like.
    scopes = [table.all, *(e for groups in table.partitions for e in groups if rows < e)]
    # A row such as "other", or one that the answer has dealt with, may be out of the running.
    told = [each.rows for each in reading.mentions(table, Span(0, span.start))]
    for scope in scopes if len(reading.mentions(table, reading.sentence(word))) > 1 else scopes[:1]:
        known = {e: v for e in peers if e <= scope and e != rows and (v := series.at(e))}
        running = {e: v for e, v in known.items() if e not in told and not table.is_catch_all(e)}
        # Groups may be ranked by their means, and "the smallest gap" is the nearest to zero.
        for end, by in product(ends, (len, bool)):
            rivals = (
                (abs(v) if end < 0 < own else v) / by(e) for e, v in (running or known).items()
            )
            if all((own / by(rows) - each) * end >= 0 for each in rivals):
                return True
    return False


def _subject(reading: Reading, table: IndexedResult, word: Direction) -> Rows:
    """The rows that a word is said of. It is empty if that is unclear."""
    clause, roles = reading.clause(word), roles_at(reading, table, word)
    named = [each for role in roles for each in role.subjects]
    has_own = not words.NO_SUBJECT.fullmatch(reading.lower, clause.start, word.start)
    if any(map(clause.holds, named)):  # "A (3) and B (2) have the most" has two subjects.
        is_last = re.search(r"\),? and$", reading.lower[max(0, clause.start - 6) : clause.start])
        return frozenset() if is_last else _sure_rows(named)
    if not reading.mentions(table, reading.with_antecedent(word)):  # known only by its figure
        figure = _quoted(reading, table, word, None)
        return reading.facts[figure].rows if figure else frozenset()
    if has_own and not words.PRONOUN.match(clause.of(reading.lower)):
        return frozenset()
    figure = _quoted(reading, table, word, None)  # "It rose to 312, the highest."
    return reading.facts[figure].rows if figure else _sure_rows(named)


def _sure_rows(mentions: list[Mention]) -> Rows:
    return rows_named(mentions) if all(each.sure for each in mentions) else frozenset()


def _quoted(
    reading: Reading, table: IndexedResult, word: Direction, rows: Rows | None
) -> Figure | None:
    """The figure that stands with the word and is of these rows, or with None, of any one row."""
    clause, lower = reading.clause(word), reading.lower
    goes_on = words.NO_SUBJECT.fullmatch(lower, clause.start, word.start)
    found = [
        each
        for each in reading.figures(reading.sentence(word))
        if (fact := reading.facts[each]).table is table
        and (fact.rows == rows if rows else len(fact.rows) == 1 and not fact.against)
        if clause.holds(each)
        or words.GOES_ON.fullmatch(lower, clause.end, each.start)
        or (goes_on and 0 <= clause.start - each.end < 4)
    ]
    return min(found, key=lambda each: (not clause.holds(each), distance(each, word)), default=None)


def _meant(reading: Reading, table: IndexedResult, word: Direction, rows: Rows) -> list[Series]:
    """The series that a word may be about: that of its figure, a named one, or else any."""
    clause = reading.clause(word).of(reading.lower)
    said, question = reading.lower[word.start : word.end], reading.evidence.questions.lower()
    named = [each for each in table.measures if names_column(each.name, clause)]
    if word not in reading.directions and (noun := words.NOUN.match(reading.lower, word.end)):
        is_measure = (
            said.endswith(("common", "popular"))
            or (said.endswith("expensive") and bool(re.search("[$€£¥]", clause)))
            or words.PER.search(noun[0])
            or any(names_column(e.name, noun[0]) for e in named)
        )
        # "The most punctual" may be the lowest value, whatever was asked.
        is_quality = noun[0][0] == "的" or said in ("most", "least")
        if not is_measure and (is_quality or not words.ASKS_FOR_AN_END.search(question)):
            return []
    figure = _quoted(reading, table, word, rows)
    fact = reading.facts[figure] if figure else None
    if any(reading.sentence(word).holds(e) and e not in reading.facts for e in reading.written):
        return []  # The word may be about a figure whose source is unknown.
    timed = [each for each in table.measures if each.seconds]
    is_timed = word.kind == "speed" and not words.ROSE.search(f"{clause} {question}")
    if is_timed and timed and (not fact or fact.series in timed):
        return timed
    if fact and fact.series and fact.operation in ("value", "share", "mean"):
        quoted = [fact.series, *(each for each in named if each not in fact.series.sources)]
        # "Highest" next to a figure is about that figure. "Largest" may be about any column.
        return [*quoted, *table.measures] if words.VAGUE.fullmatch(said) and not named else quoted
    if fact and fact.against and word not in reading.directions:
        return []
    if named and not words.PER.search(clause):
        return named
    # With neither, a change must at least be on the subject of the question.
    labels = (reading.lower[e.start : e.end] for e in reading.mentions(table, reading.clause(word)))
    own = topics(clause) - topics(" ".join([*labels, said]))
    if word.kind == "change" and own and not own & topics(question):
        return []
    # A row that "sold the most" has the largest amount, and not the best rate.
    is_amount = words.AMOUNT.fullmatch(said) and not words.PER.search(f"{clause} {question}")
    return [
        each
        for each in table.series
        if each.is_simple and (each.operation != "count" or len(rows) > 1)
        if not (is_amount and each.operands and each.shape not in ("product", "gap, alike: True"))
    ]
