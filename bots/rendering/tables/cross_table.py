"""Turns the long rows behind a chart with series into the grid that people expect."""

from tools.presentation.cells import readable_rows, sort_value
from tools.presentation.chart_plan import plan_chart
from tools.presentation.columns import Unusable, cells_of
from tools.results import Cell, QueryResult

_MOST_ACROSS = 8


def cross_table(result: QueryResult, language: str) -> QueryResult:
    """A row for each x and a column for each series, or the other way round for a heatmap.

    The result stays as it is unless the grid holds every one of its cells.
    """
    spec = result.display.chart
    if not spec or spec.kind in ("none", "scatter") or result.truncated or result.display.attach:
        return result
    try:
        plan = plan_chart(result, spec)
    except Unusable:
        return result
    if plan.x is None or plan.series is None:
        return result
    down, across = (plan.series, plan.x) if plan.kind == "heatmap" else (plan.x, plan.series)
    [value] = plan.y
    kept = [x for x in range(len(result.columns)) if x not in (across, value)]
    grid: dict[tuple[Cell, ...], dict[Cell, Cell]] = {}
    for row in result.rows:
        grid.setdefault(tuple(row[x] for x in kept), {})[row[across]] = row[value]
    groups = cells_of(result, across)
    if len(grid) > len(set(cells_of(result, down))) or not 1 < len(set(groups)) <= _MOST_ACROSS:
        return result

    column, texts = result.columns[across], readable_rows(result, language)
    # A bare "3" or "yes" says nothing as a heading.
    prefix = f"{result.display.heading(column.name)} " * bool(column.is_amount or column.type)
    names = {group: f"{prefix}{row[across]}" for group, row in zip(groups, texts, strict=True)}
    own = [result.columns[x] for x in kept]
    distinct = {name.casefold() for name in (*names.values(), *(each.name for each in own))}
    if None in names or len(distinct) < len(names) + len(own):
        return result
    order = list(names)
    if column.kind != "text":
        order.sort(key=lambda cell: (sort_value(column, cell) or 0, cell))
    # With a format, amounts under a heading such as "Paid id" or "Year 2" are not taken for labels.
    formats, measure = result.display.formats, result.columns[value]
    given = (text for name, text in formats.items() if name.casefold() == measure.name.casefold())
    form = next(given, "number")
    formats = formats | dict.fromkeys(names.values(), form)
    added = (measure.model_copy(update={"name": names[each]}) for each in order)
    return result.model_copy(
        update={
            "columns": (*own, *added),
            "rows": tuple((*row, *map(cells.get, order)) for row, cells in grid.items()),
            "display": result.display.model_copy(update={"formats": formats, "chart": None}),
        }
    )
