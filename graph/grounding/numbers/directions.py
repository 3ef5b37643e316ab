"""Finds a rise that the answer calls a fall, a "more" that is a "less", and a wrong sign."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import names_column
from graph.grounding.numbers.prose import Span
from graph.grounding.numbers.reading import Fact, Problem, Reading, distance
from graph.grounding.numbers.series import Series

_FROM = re.compile(r"(?:\b(?:from|von|desde)|[从由])[^,;，]{0,24}$")
_TO = re.compile(r"(?:\b(?:to|auf|a|hasta)|[到至]了?)(?: about| just| only)?[ 约*$€£¥]*$")
_THAN = re.compile(r"\b(?:than|que|als)\b|(?<![占环同])比|较|于")

# A figure, and its direction in the data: 1, -1, or 0 where that is unclear.
Verdict = tuple[Figure, int] | None


def wrong_directions(reading: Reading) -> Iterator[Problem]:
    for figure, facts in reading.facts.items():
        if figure.sign and _agreed(facts, _written_sign) == -figure.sign:
            yield Problem(figure.start, figure.end, "its sign is the opposite in the data")
    kinds = (
        (_change, {words.ROSE: "a rise", words.FELL: "a fall"}),
        (_comparison, {words.MORE: "more", words.LESS: "less"}),
        (_profit, {words.EARNED: "a profit", words.LOST: "a loss"}),
    )
    found = [
        (Span(*match.span()), judge, said, opposite)
        for judge, names in kinds
        for pattern, said, opposite in zip(names, (1, -1), reversed(names.values()), strict=True)
        for match in list(pattern.finditer(reading.lower))[:100]
    ]
    for word, judge, said, opposite in found:
        clause = reading.clause(word)
        labels = (m for table in reading.evidence.tables for m in reading.mentions(table, clause))
        if words.UNREAL.search(clause.of(reading.lower)) or any(
            distance(m, word) < 0 for m in labels
        ):
            continue
        # Of several such words in a clause, each speaks of the figures nearest to it.
        rivals = [other for other, _, sign, _ in found if clause.holds(other) and sign != said]
        mine = [
            figure
            for figure in reading.figures(clause)
            if not figure.sign and all(distance(word, figure) < distance(e, figure) for e in rivals)
        ]
        verdict = judge(reading, word, sorted(mine, key=lambda each: distance(word, each)))
        if verdict and verdict[1] == -said:
            reason = f'the answer says "{word.of(reading.whole)}", but the data show {opposite}'
            yield Problem(verdict[0].start, verdict[0].end, reason)


def _change(reading: Reading, word: Span, mine: list[Figure]) -> Verdict:
    """Which way the figures near a word such as "rose" went over time."""
    lower, sentence, clause = reading.lower, reading.sentence(word), reading.clause(word)
    every = reading.figures(sentence)
    if words.RANK.search(sentence.of(lower)):
        return None

    def follows(pattern: re.Pattern[str], figure: Figure) -> bool:
        start = max([sentence.start, *(each.end for each in every if each.end <= figure.start)])
        return bool(pattern.search(lower[start : figure.start]))

    if re.match(r"\W*from ", lower[clause.end : sentence.end]):  # "It rose 25%, from 128 to 160."
        mine = [*mine, *reading.figures(reading.clause(Span(clause.end + 2, clause.end + 2)))]
    ends = [each for each in mine if follows(_TO, each)]
    starts = [each for each in mine if follows(_FROM, each) and each not in ends]
    if starts and not reading.facts[starts[0]][0].is_difference:
        # "From 10 to 12", or "12, up from 10".
        for end in ends or [each for each in every if _alike(reading, each, starts[0])][:1]:
            a, b = (reading.facts[each][0].value for each in (end, starts[0]))
            if end.kind == starts[0].kind and min(a, b) >= 0:
                return end, _sign(a - b)
    # The amount may stand in the next clause: "Sales fell in May, by 8%."
    after = reading.figures(Span(clause.end, sentence.end))[:1]
    after = [
        each
        for each in after
        if re.fullmatch(r"\W*by\W+(?:\w+\W+)?", lower[clause.end : each.start])
    ]
    for figure in [*mine, *after]:
        facts = reading.facts[figure]
        if figure not in (*starts, *ends) and facts[0].is_difference:
            if words.OF_THE_WHOLE.search(
                lower[min(figure.end, word.end) : max(figure.start, word.start)]
            ):
                return None
            return figure, _agreed(facts, _over_time)
    for figure in ends:  # "It fell to 494."
        if figure.start > word.start:
            return figure, _agreed(reading.facts[figure], _since_before)
    return None


def _comparison(reading: Reading, word: Span, mine: list[Figure]) -> Verdict:
    """Which way the comparison at a word such as "higher" goes in the data."""
    lower, said = reading.lower, word.of(reading.lower)
    # Japanese puts the other side of a comparison first, so its comparisons are not judged.
    if words.QUALITY.match(lower, word.end) or re.search("[ぁ-ん]", reading.clause(word).of(lower)):
        return None
    for figure in mine:
        facts = reading.facts[figure]
        # In "over 500" and "more than 20%", the word only rounds the figure.
        between = lower[word.end : figure.start]
        if (
            figure.start >= word.end
            and re.fullmatch(r"(?: than| de| als)?[ 了*$€£¥]*", between)
            and (said[0] < "\u3000" or said[-1] in "于过")
        ):
            return None
        if facts[0].is_difference and distance(word, figure) < 25:
            return figure, _agreed(facts, partial(_compared, reading, word, figure))
    # "Japan has 28, below France's 31."
    before = reading.figures(Span(reading.sentence(word).start, word.start))
    if _THAN.search(lower, word.start, word.end + 6) or said in ("above", "below"):
        for other in mine[:1]:
            alike = [each for each in before if _alike(reading, each, other)]
            if other.start >= word.end and len(alike) == 1 and _continues(reading, word.start):
                return other, _sign(
                    reading.facts[alike[0]][0].value - reading.facts[other][0].value
                )
    return None


def _profit(reading: Reading, word: Span, mine: list[Figure]) -> Verdict:
    def sign(fact: Fact) -> int:
        is_profit = fact.series and words.PROFIT_COLUMN.search(fact.series.name.lower())
        return _written_sign(fact) if is_profit and fact.operation == "value" else 0

    near = [each for each in mine if distance(word, each) < 12]
    return (near[0], _agreed(reading.facts[near[0]], sign)) if near else None


def _compared(reading: Reading, word: Span, figure: Figure, fact: Fact) -> int:
    """The sign of the sentence's subject minus what it is compared with."""
    table, series, lower, clause = fact.table, fact.series, reading.lower, reading.clause(word)
    than = _THAN.search(lower, clause.start, clause.end)
    split = than.start() if than else word.start
    if not fact.is_difference:
        return 0
    if table is None or series is None:
        # Of two other figures, the one right after the word is what the subject is compared with.
        lead = r"\w*(?: than| the| its| our| your| an?)*\W*|[比较].{0,6}"
        sides = [
            bool(e and e.start > split and re.fullmatch(lead, lower[split : e.start]))
            for e in fact.figures
        ]
    elif not fact.against:  # Two columns are compared.
        sides = [names_column(each.name, lower[split : clause.end]) for each in series.operands]
        subjects = [
            names_column(each.name, lower[clause.start : split]) for each in series.operands
        ]
        if not (than or series.baseline):
            sides = subjects[::-1]
        if len(set(sides)) < 2 or series.baseline:
            is_reversed = series.operands and subjects[series.baseline > 0]
            return 0 if is_reversed and series.baseline else _over_time(fact)
    elif series.role == "point" or fact.against == table.all:
        return 0 if series.role == "point" else _sign(fact.value)
    elif than and words.EARLIER.search(lower[split : clause.end]) and table.time:
        return _over_time(fact)
    else:
        start = (
            reading.sentence(word).start
            if _continues(reading, min(split, figure.start))
            else clause.start
        )
        for span, flip in ((Span(split, clause.end), 1), (Span(start, split), -1)):
            named = [each.rows for each in reading.mentions(table, span)]
            quoted = [reading.facts[e][0].rows for e in reading.figures(span) if e != figure]
            named = named or quoted * (len(quoted) == 1)
            sides = [
                any(rows & each and not other & each for each in named)
                for rows, other in ((fact.rows, fact.against), (fact.against, fact.rows))
            ]
            if sides[0] != sides[1]:
                return _sign(fact.value) * flip * (1 if sides[1] else -1)
    return _sign(fact.value) * (1 if sides[1] else -1) if len(set(sides)) == 2 else 0


def _over_time(fact: Fact) -> int:
    """The sign of the later value minus the earlier one, for a fact that is such a change."""
    table, series = fact.table, fact.series
    if table is None or series is None or not fact.is_difference or series.role != "measure":
        return 0
    if any(words.RANK.search(each.name.lower()) for each in series.sources):
        return 0
    if fact.against:
        a, b = (table.time.get(min(rows)) for rows in (fact.rows, fact.against))
        is_negative = min(series.at(rows) or 0 for rows in (fact.rows, fact.against)) < 0
        if a is None or b is None or a == b or is_negative or fact.rows & fact.against:
            return 0
        return _sign(fact.value) * (1 if a > b else -1)
    if series.operands:
        is_negative = min(each.at(fact.rows) or 0 for each in series.operands) < 0
        return 0 if is_negative else _sign(fact.value) * series.baseline
    # A column of differences that are all positive may hold only their sizes.
    is_signed = min(series.each(table.all)) < 0 or not re.search("diff|delta|abs|var", series.name)
    return _sign(fact.value) * is_signed


def _since_before(fact: Fact) -> int:
    """The sign of a value's change since the period before, unless it differs since the first."""
    table, series = fact.table, fact.series
    if not (table and series and fact.operation == "value" and fact.rows in table.previous):
        return 0
    first = before = table.previous[fact.rows]
    while first in table.previous:
        first = table.previous[first]
    own, *earlier = (series.at(rows) or 0 for rows in (fact.rows, before, first))
    signs = {_sign(own - each) for each in earlier}
    return signs.pop() if len(signs) == 1 and min(own, *earlier) > 0 else 0


def _written_sign(fact: Fact) -> int:
    """The sign that the fact should be written with, or 0 if either would do."""
    if (
        fact.table
        and fact.series
        and not fact.series.operands
        and fact.operation == "value"
        and (min(fact.series.each(fact.table.all)) < 0)
    ):
        return _sign(fact.value)
    return _over_time(fact)


def _alike(reading: Reading, a: Figure, b: Figure) -> bool:
    """Whether two figures are values of the same thing, so that they can be compared."""
    x, y = reading.facts[a][0], reading.facts[b][0]
    if not (x.series and y.series) or x.operation != y.operation or x.is_difference or a == b:
        return False
    pair = Series("", {}, operands=(x.series, y.series))
    return a.kind == b.kind and (x.series is y.series or bool(x.rows == y.rows and pair.baseline))


def _continues(reading: Reading, at: int) -> bool:
    """Whether the clause, up to that place, brings in no subject of its own."""
    return bool(words.SAME_SUBJECT.fullmatch(reading.lower, reading.clause(Span(at, at)).start, at))


def _agreed(facts: list[Fact], sign_of: Callable[[Fact], int]) -> int:
    """The sign that the likeliest value has, unless another likely fact has the opposite one."""
    best = {
        sign_of(f)
        for f in facts
        if f.is_difference == facts[0].is_difference and abs(f.value) == abs(facts[0].value)
    }
    signs = {sign_of(each) for each in facts} - {0}
    return signs.pop() if len(signs) == 1 and signs <= best else 0


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)
