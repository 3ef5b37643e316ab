"""Finds a true number that is given to the wrong row, and a wrong "highest" or "lowest"."""

import re
from collections.abc import Iterator

from graph.grounding.numbers import prose
from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import Mention, names_column, rows_named
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Fact, Problem, Reading, distance
from graph.grounding.numbers.series import Rows, Series
from graph.grounding.numbers.tables import IndexedResult

_PERIOD_IN_NAME = re.compile(r"(?<![a-z\d])(?:q[1-4]|h[12]|(?:19|20)\d\d)(?![a-z\d])")


def wrong_labels(reading: Reading) -> Iterator[Problem]:
    """The figures for which every explanation belongs to other rows than the answer says."""
    for figure, facts in reading.facts.items():
        reasons = [
            _wrong_row(reading, figure, f) or _wrong_column(reading, figure, f) for f in facts
        ]
        if reasons[0] and all(reasons) and not prose.is_bound(reading.text, figure):
            yield Problem(figure.start, figure.end, reasons[0])


def _wrong_row(reading: Reading, figure: Figure, fact: Fact) -> str | None:
    table = fact.table
    if table is None or not fact.rows or (fact.series and fact.series.operation == "count"):
        return None
    sentence = reading.with_antecedent(figure, table)
    mentions = reading.mentions(table, sentence)
    for dimension in dict.fromkeys(each.dimension for each in mentions):
        rivals = [each for each in mentions if each.dimension == dimension]
        if given := _given_to(reading, figure, fact, rivals, sentence):
            owners = " against ".join(
                table.name_of(each) for each in (fact.rows, fact.against) if each
            )
            return (
                f"it is the figure for {owners}, not for {reading.whole[given.start : given.end]}"
            )
    return None


def _given_to(
    reading: Reading, figure: Figure, fact: Fact, mentions: list[Mention], sentence: Span
) -> Mention | None:
    """The mention of other rows that the figure is clearly attached to, if there is one."""
    clause, lower = reading.clause(figure), reading.lower
    others = [each for each in reading.figures(sentence) if each != figure]
    rows = fact.rows | (
        frozenset() if fact.table and fact.against == fact.table.all else fact.against
    )
    own = [each for each in mentions if each.rows & rows]
    before = [each for each in mentions if each.end <= figure.start]
    near = [each for each in mentions if clause.holds(each)] or (
        [] if set(own) & set(before) else before[-1:]
    )
    if not near:
        return None
    given = min(near, key=lambda each: distance(each, figure))
    # In "East and West have 48 and 31", either label may own the first figure.
    listed = [
        each
        for each in before
        if given in before and not any(each.end <= other.start < given.start for other in others)
    ]
    if not given.sure or any(each in own for each in (*near, *listed)):
        return None
    if fact.against:  # A comparison of two rows may name either of them.
        return None if own or len(fact.rows) > 1 else given
    if len(fact.rows) > len(given.rows):  # "East leads the others' 500."
        return None
    between = lower[min(given.end, figure.end) : max(given.start, figure.start)]
    lead = lower[max(reading.clause(given).start, given.start - 14) : given.start]
    if words.AGAINST.search(between) or (words.AGAINST.search(lead) and len(between) > 6):
        return None  # "… ahead of West, with 48"
    if not clause.holds(given) and (words.CONTRAST.search(between) or re.search(r"\d", between)):
        return None
    # A label that has its own figure may be followed by one for a row that was not recognised.
    earlier = [f for e in others if given.end <= e.start < figure.start for f in reading.facts[e]]
    return None if any(f.series is fact.series and f.rows & given.rows for f in earlier) else given


def _wrong_column(reading: Reading, figure: Figure, fact: Fact) -> str | None:
    """The same for periods that are columns, such as `sales_2025` and `sales_2026`."""
    if not (fact.table and fact.series and fact.operation == "value"):
        return None
    clause = reading.clause(figure)
    own, said = (
        _PERIOD_IN_NAME.findall(each)
        for each in (fact.series.name.lower(), clause.of(reading.lower))
    )
    if len(own) != 1 or len(said) != 1 or own == said or len(reading.figures(clause)) > 1:
        return None
    is_column = any(said[0] in each.name.lower() for each in fact.table.measures)
    if is_column and not words.AGAINST.search(clause.of(reading.lower)):
        return f"it is from the column {fact.series.name}, not from {said[0]}"
    return None


def wrong_extremes(reading: Reading) -> Iterator[Problem]:
    """A claim is wrong only if no result bears it out."""
    for pattern, end in ((words.HIGHEST, 1), (words.LOWEST, -1)):
        for match in list(pattern.finditer(reading.lower))[:30]:
            word = Span(*match.span())
            clause = reading.clause(word).of(reading.lower)
            if words.UNREAL.search(clause) or words.QUALIFIED.search(clause):
                continue
            if not word.of(reading.text).strip() or words.QUALITY.match(reading.lower, word.end):
                continue
            # In "rose to 312, the highest", the word may be about a row that is not named.
            before = reading.figures(Span(reading.sentence(word).start, word.start))[-1:]
            facts = [f for each in before if distance(each, word) < 16 for f in reading.facts[each]]
            if any(
                f.table
                and f.series
                and f.is_cell
                and _is_at(f.series, f.rows, f.table.partitions[0], end)
                for f in facts
            ):
                continue
            claims = [
                (table, rows, *_quoted(reading, word, table, rows))
                for table in reading.evidence.tables
                if (rows := _subject(reading, word, table))
            ]
            if claims and not any(_holds(reading, word, end, *each) for each in claims):
                table, rows, figure, _ = claims[0]
                reason = (
                    f'the rows do not support "{word.of(reading.whole)}" for {table.name_of(rows)}'
                )
                yield Problem((figure or word).start, (figure or word).end, reason)


def _subject(reading: Reading, word: Span, table: IndexedResult) -> Rows | None:
    """The one row, or group of rows, that the word describes. It is None if that is unclear."""
    clause, sentence = reading.clause(word), reading.with_antecedent(word, table)
    found = reading.mentions(table, clause)
    if any(each.start <= word.start < each.end for each in found):
        return None
    lead = reading.lower[clause.start : word.start]
    if not found and (words.SAME_SUBJECT.fullmatch(lead) or words.PRONOUN.match(lead)):
        found = reading.mentions(table, Span(sentence.start, word.start))  # "North, the largest"
    rows = rows_named(found) if any(each.sure for each in found) else frozenset()
    if not reading.mentions(table, sentence):  # The row is then known only by its figure.
        facts = [
            f for e in reading.figures(sentence) for f in reading.facts[e] if distance(e, word) < 12
        ]
        rows = frozenset().union(*(f.rows if f.table is table else table.all for f in facts))
    return rows if any(rows in groups for groups in table.partitions) and table.size > 1 else None


def _quoted(
    reading: Reading, word: Span, table: IndexedResult, rows: Rows
) -> tuple[Figure | None, list[Fact]]:
    """The subject's figure that is nearest to the word, and the facts that it may describe."""
    clause = reading.clause(word)
    found = reading.figures(reading.sentence(word))
    own = [(e, f) for e in found for f in reading.facts[e] if f.table is table and f.rows == rows]
    own = [each for each in own if clause.holds(each[0])] or own
    return min((e for e, _ in own), key=lambda e: distance(e, word), default=None), [
        f for _, f in own
    ]


def _holds(
    reading: Reading,
    word: Span,
    end: int,
    table: IndexedResult,
    rows: Rows,
    figure: Figure | None,
    facts: list[Fact],
) -> bool:
    """Whether the rows are at that end of any series that the word may be about."""
    clause = reading.clause(word)
    said = clause.of(reading.lower)
    quoted = [each.series for each in facts if each.series and not each.against]
    named = [each for each in table.measures if names_column(each.name, said)]
    is_change = words.ROSE.search(said) or words.FELL.search(said)
    if table.cut_off or not table.measures or (is_change and (table.time or not quoted)):
        return True
    # "Highest" next to a figure is about that figure. "Largest" may be about any column.
    is_near = figure and (clause.holds(figure) or distance(figure, word) < 8)
    is_bound = is_near and (
        words.OF_ITS_FIGURE.fullmatch(word.of(reading.lower)) or set(named) & set(quoted)
    )
    meant = [*quoted, *(e for e in named if not any(e in each.sources for each in quoted))]
    if not (is_bound and quoted):
        stored = [each for each in table.series if not each.operands and each.operation != "count"]
        meant += (
            stored
            if quoted
            else [
                each
                for each in table.series
                if each.cost <= 1.5 and (each.operation != "count" or len(rows) > 1)
            ]
        )
    # A row may be the highest only among those that share its region, month or the like.
    peers = next(groups for groups in table.partitions if rows in groups)
    scopes = [
        table.all,
        *(
            g
            for groups in table.partitions
            for g in groups
            if rows < g and len(reading.mentions(table, reading.sentence(word))) > 1
        ),
    ]
    return any(
        _is_at(series, rows, [each for each in peers if each <= scope], 0 if is_change else end)
        for series in meant
        for scope in scopes
    )


def _is_at(series: Series, rows: Rows, peers: list[Rows], end: int) -> bool:
    """Whether the rows are at the top (1), the bottom (-1) or either end (0) among their peers."""
    own, known = series.at(rows), [v for each in peers if (v := series.at(each)) is not None]
    if own is None or words.RANK.search(series.name.lower()):
        return True
    ends = {1: own >= max(known), -1: own <= min(known)}
    # "The biggest loss" is the lowest value, and "the smallest gap" the nearest to zero.
    by_size = {1: own < 0 and ends[-1], -1: abs(own) <= min(map(abs, known))}
    is_mean = len(rows) > 1 and len({len(each) for each in peers}) > 1
    if is_mean and own / len(rows) * end >= max((series.at(e) or 0) / len(e) * end for e in peers):
        return True
    return ends[end] or by_size[end] if end else ends[1] or ends[-1]
