"""Doubts two labels that are said together but share no row, such as a loan and its due date."""

from collections.abc import Iterator

from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.doubts import Doubt
from graph.grounding.numbers.linking.links import link
from graph.grounding.numbers.linking.mentions import Mention
from graph.grounding.numbers.linking.reading import Problem, Reading, distance
from graph.grounding.numbers.text.prose import Span


def mismatched(reading: Reading) -> Iterator[Doubt]:
    evidence = reading.evidence
    for table in evidence.tables[: evidence.fresh or 1][:3]:
        every = (
            reading.mentions(table, Span(0, len(reading.whole))) if len(table.labels) > 1 else []
        )
        for each in every:
            around = reading.mentions(table, reading.sentence(each))
            for column in {e.column for e in around if e.column < each.column}:
                others = [e for e in around if e.column == column and distance(e, each) >= 0]
                if others and (doubt := _doubt(reading, table, each, others, every)):
                    yield doubt


def _doubt(
    reading: Reading,
    table: IndexedResult,
    said: Mention,
    others: list[Mention],
    every: list[Mention],
) -> Doubt | None:
    """`others` are the sentence's labels from one earlier column."""
    nearest = min(
        others,
        key=lambda each: (reading.breaks_between(*sorted((each, said))), distance(each, said)),
    )
    if nearest.rows & said.rows:
        return None
    own = [e for e in every if e.column == said.column and e.rows & nearest.rows]
    is_placed = any(each.rows & said.rows for each in others)
    has_its_own = any(map(reading.sentence(said).holds, own))
    traits = [
        f"another label of the sentence fits: {is_placed}, "
        f"and the other has its own: {has_its_own}",
        f"its own is said somewhere: {bool(own)}",
        f"sure: {said.sure}, {nearest.sure}",
        f"periods: {said.column in table.periods}, {nearest.column in table.periods}",
        f"of one row: {len(said.rows) == 1}, {len(nearest.rows) == 1}",
        *link(reading, said, nearest, others),
    ]
    reason = f"no row has both this and {reading.whole[nearest.start : nearest.end]}"
    return Doubt("pairing", 1, traits, Problem(said.start, said.end, reason))
