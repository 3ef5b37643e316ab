"""Lists the groups of rows that a figure may be about, each weighed by how it is pointed to."""

from collections.abc import Iterator
from itertools import combinations, permutations

from graph.grounding.numbers import prose
from graph.grounding.numbers.claims import Claim
from graph.grounding.numbers.figures import figures
from graph.grounding.numbers.mentions import rows_named
from graph.grounding.numbers.reading import QUESTION, Fact, sign
from graph.grounding.numbers.series import MOST_ROWS_COMBINED, Rows
from graph.grounding.numbers.tables import IndexedResult
from graph.grounding.numbers.weights import Weight, weigh

Choice = tuple[str, list[Rows]]  # a trait, and the groups that have it
_MOST_COMPARED = 10


def is_pointed_to(each: Fact | Weight) -> bool:
    """Whether its rows are the very ones that the clause is about."""
    return not {"rows: owner", "rows: likely owner", "rows: only"}.isdisjoint(each.traits)


def groups_for(claim: Claim, table: IndexedResult, single: bool) -> dict[Rows, Weight]:
    """The groups, or with `single` only the rows, the likeliest first."""
    owners = [each for roles in claim.roles(table) for each in roles.owners]
    sure = [each for each in owners if each.sure]
    owned = rows_named(sure or owners)
    narrowed = [owned & each.rows for each in claim.reading.mentions(table, claim.sentence)]
    choices = [("owner" if sure else "likely owner", [owned]), ("owner, narrowed", narrowed)]
    choices += _named(claim, table)
    # Little follows from a result that was cut off, so a derivation needs rows that are named.
    if single or not table.cut_off:
        choices.append(("any row" + ", with an owner" * bool(sure), table.partitions[0]))
    if not single:
        trait = "all" + ", with an owner" * bool(sure) + ", cued" * ("sum" in claim.cues)
        choices.append((trait, [table.all]))
        choices += [("any group", groups) for groups in table.partitions[1:]]
        choices += _picked(claim, table)
    found: dict[Rows, Weight] = {}
    for trait, groups in choices:
        distinct = [each for each in dict.fromkeys(groups) if each]
        weight = weigh(f"rows: {'only' if table.size == 1 else trait}", among=len(distinct) or 1)
        for rows in distinct:
            # In a result that was cut off, more rows than were fetched may belong to a group.
            if len(rows) == 1 or not (single or (table.cut_off and trait != "first few")):
                found[rows] = max(weight, found.get(rows, weight))
    return dict(sorted(found.items(), key=lambda each: -each[1].value))


def pairs_of(table: IndexedResult, groups: dict[Rows, Weight]) -> list[tuple[Weight, Rows, Rows]]:
    """The groups that may be compared, in both orders."""
    found = {
        (a, b): groups[a] * groups[b] * weigh(f"pair of one size: {len(a) == len(b)}")
        for a, b in permutations(list(groups)[:_MOST_COMPARED], 2)
        if a.isdisjoint(b) or table.size in (len(a), len(b))
    }
    # "Up 12% in March" need not name February, nor a step of a funnel the one before it.
    for rows, weight in list(groups.items())[: 2 * _MOST_COMPARED]:
        others = {"period before": table.previous.get(rows)}
        if len(rows) == 1 and min(rows) - 1 in table.seen:
            others |= {"row before": frozenset([min(rows) - 1]), "first row": frozenset([0])}
        for name, other in others.items():
            for a, b in permutations([rows, other]) if other else ():
                step = weight * weigh(f"pair: the {name}", *["pair: reversed"] * (a is other))
                found[a, b] = max(step, found.get((a, b), step))
    for a, b in found if table.time else ():
        if table.time.get(min(a), ()) < table.time.get(min(b), ()):
            found[a, b] *= weigh("pair: backwards in time")
    return [(weight, *pair) for pair, weight in found.items()]


def _named(claim: Claim, table: IndexedResult) -> Iterator[Choice]:
    cues, used = claim.cues, claim.neighbours
    places = {"clause": claim.clause, "sentence": claim.sentence, "passage": claim.passage}
    for place, span in (places | {"question": QUESTION}).items():
        mentions = claim.reading.mentions(table, span)[:12]
        named = [each.rows for each in mentions]
        quoted = [f.rows for e, f in used.items() if f.table is table and span.holds(e)]
        yield f"in the {place}", [*named, *(a & b for a, b in combinations(named, 2))]
        yield f"of a figure in the {place}", quoted
        if table.size > MOST_ROWS_COMBINED:
            continue
        joint = [rows_named(mentions), frozenset().union(*(e for e in quoted if e != table.all))]
        unions = [a | b for a, b in combinations(named[:5], 2)]
        joint += [*unions, *(a & b for a in named[:2] for b in unions)]  # "A and B in 2026"
        yield "several" + ", cued" * bool(cues & {"sum", "mean"}), [e for e in joint if len(e) > 1]
        yield (
            "the rest" + ", cued" * ("rest" in cues),
            [table.all - e for e in (*joint[:2], *named[:2]) if e],
        )
        if "through" in cues or span is QUESTION:  # "from March to June"
            yield "a range", [frozenset(range(min(each), max(each) + 1)) for each in unions]


def _picked(claim: Claim, table: IndexedResult) -> Iterator[Choice]:
    """Rows picked by place or by value, as in "the top three" and "those above 500"."""
    sentence, cues, size = claim.words, claim.cues, table.size
    said = [e for e in figures(sentence) if e.start + claim.sentence.start != claim.figure.start]
    numbers = {*claim.spelled, *(each.value for each in said)}
    counts = [int(each) for each in sorted(numbers) if 1 < each < size and not each % 1][:4]
    if "first" in cues or not table.is_partly_seen:
        yield "first few", [frozenset(range(count)) for count in counts]
    if table.cut_off or not size:
        return
    yield "an end", [frozenset([0]), frozenset([size - 1])]
    if size > MOST_ROWS_COMBINED:
        return
    yield "last few", [frozenset(range(n, size)) for count in counts for n in (count, size - count)]
    runs = [(0, at) for at in range(2, size)] + [(at, size) for at in range(1, size - 1)]
    yield "any run", [frozenset(range(*each)) for each in runs] if size <= 15 else []
    limits = {e.value / by for e in said if prose.is_bound(sentence, e) for by in (1, 100)}
    limits = {*limits, *sorted(claim.reading.evidence.asked)[:6]} if "bound" in cues else set()
    found: dict[str, list[Rows]] = {"an extreme": [], "by sign": [], "by a limit": []}
    for series in [each for each in table.series if each.is_simple and each.operation != "count"][
        :16
    ]:
        known = {row: v for row in range(size) if (v := series.at(frozenset([row]))) is not None}
        ranked = sorted(known, key=known.__getitem__)
        for count in (1, *counts) if not series.operands else ():
            found["an extreme"] += [frozenset(ranked[:count]), frozenset(ranked[-count:])]
        found["by sign"].append(table.all.difference(known))
        for limit in {0, *limits} if series.role == "measure" else ():
            for signs in ({1}, {-1}, {0}, {0, 1}, {0, -1}):
                rows = frozenset(row for row, v in known.items() if sign(v - limit) in signs)
                found["by a limit" if limit else "by sign"] += [rows] * (len(rows) < size)
    yield from found.items()
