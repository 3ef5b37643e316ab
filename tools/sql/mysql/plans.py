"""Estimates a query's work from EXPLAIN. The servers' own costs are on different scales."""

from collections import defaultdict

from tools.results import QueryResult


def has_hash_join(plan: QueryResult) -> bool:
    return any("hash join" in (cell or "") for row in plan.rows for cell in row)


def rows_handled(plan: QueryResult, hash_joins_have_keys: bool) -> float:
    """The tables of each SELECT are read in nested loops, in the order that the plan lists them."""
    names = [column.name for column in plan.columns]
    produced: dict[str | None, float] = defaultdict(lambda: 1.0)
    handled: dict[str | None, float] = defaultdict(float)
    repeated = set()
    for row in plan.rows:
        step = dict(zip(names, row, strict=True))
        select, rows = step["id"], float(step["rows"] or 1)
        if hash_joins_have_keys and "hash join" in (step["Extra"] or ""):
            handled[select] += rows + produced[select]
            produced[select] = max(rows, produced[select])
        else:
            handled[select] += produced[select] * rows
            produced[select] *= max(1, rows * float(step.get("filtered") or 100) / 100)
        if (step["select_type"] or "").startswith(("DEPENDENT", "UNCACHEABLE")):
            repeated.add(select)
    # The plan does not say which SELECT a correlated subquery belongs to, so take the largest.
    outer = max((rows for select, rows in produced.items() if select not in repeated), default=1)
    return sum(rows * (outer if select in repeated else 1) for select, rows in handled.items())
