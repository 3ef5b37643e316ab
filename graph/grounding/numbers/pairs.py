"""Checks two figures that an answer sets side by side: which is larger, and whose each is."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.claims import direction_of
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import names_column
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Direction, Fact, Problem, Reading, sign


def compare(reading: Reading, word: Direction, first: Figure, second: Figure) -> int:
    """1 if the first figure is the larger, -1 if it is the smaller, and 0 if that is unclear."""
    a, b = reading.facts[first], reading.facts[second]
    units = [_seconds(reading, each) for each in (first, second)]
    is_converted = any(each.startswith("converted") for each in (*a.traits, *b.traits))
    is_converted &= _unit(reading, first) != _unit(reading, second)
    if word.kind == "merit" and not (a.series and words.GOOD_COLUMN.match(a.series.name.lower())):
        return 0
    is_rank = a.series and words.RANK.search(a.series.name.lower().replace("_", " "))
    x, y = (f.value if f.table or e.sign else e.value for f, e in ((a, first), (b, second)))
    x, y = (x * units[0], y * units[1]) if all(units) else (x, y)
    if is_rank or (not all(units) and (is_converted or word.kind == "speed")):
        return 0
    if max(x, y) < 0 and words.NEGATIVE.search(reading.lower, reading.clause(word).start, word.end):
        return sign(y - x)  # A loss grows as the value falls.
    return sign(x - y) if min(x, y) >= 0 else 0


def _unit(reading: Reading, figure: Figure) -> list[str]:
    """The sign of a currency before the figure, or else the word after it."""
    around = f"{reading.lower[figure.start - 1 : figure.start]}#{reading.lower[figure.end :][:12]}"
    return re.findall(r"[$€£¥](?=#)|(?<=#)[* ]*(?:[a-z]+|\w)", around)[:1]


def _seconds(reading: Reading, figure: Figure) -> float:
    unit = words.unit_after(reading.lower[figure.end : figure.end + 24])
    return 1 if figure.kind == "duration" else unit or 0


def stated_sides(reading: Reading, word: Direction) -> Iterator[int]:
    """How the figures compare that the sentence gives for the two sides of a comparative."""
    sentence, clause, lower = reading.sentence(word), reading.clause(word), reading.lower
    after = reading.figures(Span(word.end, sentence.end))
    if not after or any(clause.holds(each) and each != word for each in reading.directions):
        return
    first, facts = after[0], reading.facts
    is_next = reading.clause(first).start <= clause.end + 1
    if is_next and words.INTRODUCES.fullmatch(lower, word.end, first.start):  # "lower: 4 vs. 5"
        alike = [each for each in after if facts[each].is_like(facts[first])]
        if word.kind == "change" and not words.OF_A_CHANGE.search(clause.of(lower)):
            steps = ((a, b, _order_in_time(facts[a], facts[b])) for a, b in pairwise(alike))
            yield from (compare(reading, word, a, b) * order for a, b, order in steps if order)
        elif word.kind != "change" and alike[1:] and not words.HEDGE.match(lower, word.start):
            link = re.sub(r"\b20\d\d\b", "", reading.between(*alike[:2]))
            yield from [compare(reading, word, *alike[:2])] if words.VERSUS.fullmatch(link) else ()
        return
    is_target = words.TARGET.match(lower, first.end)
    is_side = bool(words.OTHER_SIDE.fullmatch(lower, word.end, first.start))
    lead = re.sub(r"(?:about )?[\d.]+%", "", lower[clause.start : word.start])
    is_side |= bool(is_target) and first.start - word.end < 3
    if (
        is_side and word.kind != "change" and words.NO_SUBJECT.fullmatch(lead)
    ):  # "It was 91%, below the 95% target."
        for each in reading.figures(Span(sentence.start, clause.start)):
            is_alike = each.kind == first.kind and first.value / 2 < each.value < first.value * 2
            is_same = first.kind == "percent" or _unit(reading, each) == _unit(reading, first)
            is_same &= not direction_of(reading, each)
            if is_alike and (is_same or facts[each].is_like(facts[first])):
                yield compare(reading, word, each, first)


def _order_in_time(a: Fact, b: Fact) -> int:
    x, y = (e.table.time.get(min(e.rows)) if e.table and e.rows else None for e in (a, b))
    return (x > y) - (x < y) if x and y and not a.is_difference else 0


def exchanged(reading: Reading) -> Iterator[Problem]:
    """The cells that are each given the other's row or column, and not their own."""
    cells = {e: cell for e in reading.written[:20] if (cell := _only_cell(reading, e))}
    for a, b in combinations(cells, 2):
        is_apart = reading.clause(a) != reading.clause(b) and reading.sentence(a).holds(b)
        owner = is_apart and _misnamed(reading, a, cells[a], cells[b])
        if owner and _misnamed(reading, b, cells[b], cells[a]):
            yield Problem(a.start, a.end, f"it is the figure for {owner}")


def _only_cell(reading: Reading, figure: Figure) -> Fact | None:
    """The cell that a figure quotes, even if arithmetic on the other figures also gives it."""
    if (fact := reading.facts.get(figure)) is None or fact.is_cell:
        return fact
    found = [
        Fact(value, 1, table=table, series=column, rows=frozenset([row]))
        for table in reading.evidence.tables[:1]
        for column in table.measures
        for row in table.seen
        if (value := column.values[row]) and figure.fits(value)
    ]
    return found[0] if len(found) == 1 and not figure.coarse else None


def _misnamed(reading: Reading, figure: Figure, own: Fact, its: Fact) -> str | None:
    """The figure's own row or column, if its clause names only that of the other figure."""
    clause = reading.clause(figure)
    if not (own.table and own.table is its.table and own.series and its.series):
        return None
    if own.series is its.series:
        named = reading.mentions(own.table, clause)
        is_own = any(own.rows <= each.rows and not its.rows <= each.rows for each in named)
        is_its = any(e.sure and its.rows <= e.rows and not own.rows <= e.rows for e in named)
        return own.table.name_of(own.rows) if is_its and not is_own else None
    both, text = (own.series, its.series), clause.of(reading.lower)
    is_own, is_its = (names_column(each.name, text, both) for each in both)
    return own.series.name if own.rows == its.rows and is_its and not is_own else None
