"""Lists the groups of rows that a claim may be about, each weighed by how it is pointed to."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations

from graph.grounding.numbers.data.series import MOST_ROWS_COMBINED, Rows
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.context import Context
from graph.grounding.numbers.linking.mentions import rows_named
from graph.grounding.numbers.linking.reading import QUESTION, sign
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import figures
from graph.grounding.numbers.weights import ONE, Weight

Groups = dict[Rows, Weight]  # the likeliest first
Pairs = dict[tuple[Rows, Rows], Weight]
_Choice = tuple[str, list[Rows]]  # a kind of group, and the groups of that kind
_MOST_COMPARED = 8


def simple_groups(
    context: Context, table: IndexedResult, role: str, single: bool = False
) -> Groups:
    """Each row and, unless `single`, all the rows and those that share a label or a period."""
    named = [each.rows for _, each in context.mentions(table, role)[:6]]
    named += [a & b for a, b in combinations(named, 2)]
    # The model may have read elsewhere of a row that it was not shown.
    rows = [*table.partitions[0], *(each for each in named if len(each) == 1)]
    choices = [("the only row" if table.size == 1 else "a row", rows)]
    if table.size > 1 and not (single or table.cut_off):
        shared = [each for groups in table.partitions[1:] for each in groups]
        choices += [("all", [table.all]), ("a group", [e for e in (*shared, *named) if len(e) > 1])]
    found: Groups = {}
    of_end = cache(lambda end: context.weigh(f"wording: {role} is {end}", context.wording))
    for kind, groups in choices:
        distinct = list(dict.fromkeys(groups))
        weight = _of_kind(context, role, kind, len(distinct))
        for each in distinct:
            if each not in found:
                ends = ["the first row"] * (0 in each) + ["the last row"] * (table.size - 1 in each)
                ends = [f"{e}, in time: {bool(table.time)}" for e in ends if kind == "a row"]
                ends += ["a row for all or the rest"] * (
                    kind == "a row" and table.is_catch_all(each)
                )
                place = context.weigh(f"{role} rows", ends) if ends else ONE
                for end in ends:
                    place *= of_end(end)
                found[each] = weight * place * context.rows(table, each, role)
    return _ranked(found)


def all_groups(claim: Claim, table: IndexedResult) -> Groups:
    """The simple groups, and those that the writer puts together, such as "the top three"."""
    found = simple_groups(claim, table, "subject")
    for kind, groups in (*_joined(claim, table), *_picked(claim, table)):
        distinct = [each for each in dict.fromkeys(groups) if 0 < len(each) < table.size]
        of_kind = _of_kind(claim, "subject", kind, len(distinct)) if distinct else ONE
        for rows in distinct:
            weight = of_kind * claim.rows(table, rows, "subject")
            if kind in ("several", "a range", "the rest"):
                role, members = (
                    ("excluded", table.all - rows) if "rest" in kind else ("member", rows)
                )
                named = [its for its, each in claim.mentions(table, role) if each.rows & members]
                weight *= named[0] if named else ONE
            found[rows] = max(weight, found.get(rows, weight))
    return _ranked(found)


def pairs_of(context: Context, table: IndexedResult, subjects: Groups) -> Pairs:
    """The groups that may be compared, each as its subject and its base."""
    bases = simple_groups(context, table, "base")
    subjects, bases = (
        {e: w for e, w in each.items() if len(e) <= MOST_ROWS_COMBINED}
        for each in (subjects, bases)
    )
    likeliest = list(subjects)[:_MOST_COMPARED]
    found: Pairs = {}
    of_wording = cache(
        lambda relation: context.weigh(f"wording: base is {relation}", context.wording)
    )

    @cache
    def of_relation(traits: tuple[str, ...], worded: tuple[str, ...]) -> Weight:
        return math.prod(map(of_wording, worded), start=context.weigh("pair", traits))

    for rows in list(subjects)[: 3 * _MOST_COMPARED]:
        # "Up 12% in March" need not name February, nor a step of a funnel the one before it.
        usual = {
            "the period before": table.previous.get(rows),
            "the first period": table.first(rows),
        }
        usual["a year before"] = table.a_year_before(rows)
        if len(rows) == 1 and min(rows) - 1 in table.seen:
            usual |= {"the row before": frozenset([min(rows) - 1]), "the first row": frozenset([0])}
        if rows in likeliest and not table.is_partly_seen:
            usual["the rest"] = table.all - rows
        others = [*list(bases)[:_MOST_COMPARED], *likeliest[:3]] if rows in likeliest else []
        for base in dict.fromkeys(filter(None, (*others, *usual.values()))):
            if rows.isdisjoint(base) or (table.size in (len(rows), len(base)) and rows != base):
                traits = [name for name, each in usual.items() if each == base]
                worded = [*traits[:2], f"later: {table.order_in_time(rows, base)}"]
                own = of_relation((*traits, *_relation(table, rows, base)), tuple(worded))
                found[rows, base] = subjects[rows] * bases.get(base, ONE) * own
    return found


def _relation(table: IndexedResult, rows: Rows, base: Rows) -> list[str]:
    traits = [f"of one size: {len(rows) == len(base)}", f"of two rows: {table.size == 2}"]
    if len(rows) == len(base):
        differ = sum(e.get(min(rows)) != e.get(min(base)) for e in table.labels.values())
        traits.append(f"labels that differ: {min(differ, 2)} of {min(len(table.labels), 2)}")
        traits.append(f"later than its base: {table.order_in_time(rows, base)}")
        if not table.time:
            usual = [
                bool(words.BASELINE_LABEL.search(table.name_of(e).lower())) for e in (rows, base)
            ]
            traits.append(f"named as a baseline is: {usual}")
            traits.append(f"numbered: {table.is_in_order}, lower down: {min(rows) > min(base)}")
    return traits


def _of_kind(context: Context, role: str, kind: str, count: int) -> Weight:
    weight = context.weigh(f"{role} rows", [kind], among=count or 1)
    return weight * context.weigh(f"wording: {role} is {kind}", context.wording)


def _ranked(groups: Groups) -> Groups:
    return dict(sorted(groups.items(), key=lambda each: -each[1].value))


def _joined(claim: Claim, table: IndexedResult) -> Iterator[_Choice]:
    """Rows that are named or quoted together, and the rows that those leave."""
    several, ranges, rest = [], [], []
    before = prose.Span(claim.passage.start, claim.written.start)
    spans = claim.clause, claim.sentence, before, claim.passage, QUESTION
    for span in spans if table.size <= MOST_ROWS_COMBINED and not table.cut_off else ():
        mentions = claim.reading.mentions(table, span)[:12]
        named = list(dict.fromkeys(each.rows for each in mentions))
        quoted = [f.rows for e, f in claim.neighbours.items() if f.table is table and span.holds(e)]
        joint = [rows_named(mentions), frozenset().union(*(e for e in quoted if e != table.all))]
        unions = [a | b for a, b in combinations(named[:5], 2)]
        several += [*joint, *unions, *(a & b for a in named[:2] for b in unions), *quoted]
        rest += [table.all - each for each in (*joint, *named[:2])]
        ranges += [frozenset(range(min(each), max(each) + 1)) for each in unions]
    yield from (("several", several), ("a range", ranges), ("the rest", rest))


def _picked(claim: Claim, table: IndexedResult) -> Iterator[_Choice]:
    """Rows picked by place or by value, as in "the top three" and "those above 500"."""
    sentence, cues, size = claim.words, claim.cues, table.size
    said = [e for e in figures(sentence) if e.start + claim.sentence.start != claim.written.start]
    numbers = {*claim.spelled, *(each.value for each in said)}
    counts = [int(each) for each in sorted(numbers) if 1 < each < size and not each % 1][:4]
    if "first" in cues or not table.is_partly_seen:
        yield "first few", [frozenset(range(count)) for count in counts]
    if table.cut_off or not 0 < size <= MOST_ROWS_COMBINED:
        return
    yield (
        "real rows",
        [frozenset(row for row in table.all if not table.is_catch_all(frozenset([row])))],
    )
    yield "last few", [frozenset(range(n, size)) for count in counts for n in (count, size - count)]
    runs = [(0, at) for at in range(2, size)] + [(at, size) for at in range(1, size - 1)]
    yield "any run", [frozenset(range(*each)) for each in runs] if size <= 15 else []
    limits = {e.value / by for e in said if prose.is_bound(sentence, e) for by in (1, 100)}
    limits = {*limits, *sorted(claim.reading.evidence.asked)[:6]} if "bound" in cues else set()
    found: dict[str, list[Rows]] = {"an extreme": [], "by sign": [], "by a limit": []}
    simple = [each for each in table.series if each.is_simple and each.operation != "count"]
    for series in simple[:16]:
        known = {row: v for row in range(size) if (v := series.at(frozenset([row]))) is not None}
        ranked = sorted(known, key=known.__getitem__)
        for count in (1, *counts) if not series.operands else ():
            found["an extreme"] += [frozenset(ranked[:count]), frozenset(ranked[-count:])]
        found["by sign"] += [table.all.difference(known), frozenset(known)]
        for limit in {0, *limits} if series.role == "measure" else ():
            for signs in ({1}, {-1}, {0}, {0, 1}, {0, -1}):
                rows = frozenset(row for row, v in known.items() if sign(v - limit) in signs)
                found["by a limit" if limit else "by sign"].append(rows)
    yield from found.items()
