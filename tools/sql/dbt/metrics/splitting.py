"""Writes a metric as one aggregate of one table, so that a change in it can be explained."""

from dataclasses import dataclass
from typing import NoReturn

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tools.sql.dbt.matching import Matcher
from tools.sql.dbt.metrics.filters import Reference, rewritten
from tools.sql.dbt.metrics.groupings import METRIC_TIME
from tools.sql.dbt.metrics.semantic_manifest import (
    Aggregate,
    Metric,
    SemanticManifest,
    SemanticModel,
)
from tools.sql.errors import QueryFailed

_AGGREGATES = {
    "sum": "SUM({})",
    "count": "COUNT({})",
    "count_distinct": "COUNT(DISTINCT {})",
    "average": "AVG({})",
    "min": "MIN({})",
    "max": "MAX({})",
    "sum_boolean": "SUM(CASE WHEN {} THEN 1 ELSE 0 END)",
}


@dataclass(frozen=True)
class SplitMetric:
    """The metric is SELECT measure FROM table WHERE where, in the source's dialect."""

    table: str
    date_column: str
    measure: str
    where: str | None


def split(
    metric: Metric, manifest: SemanticManifest, matcher: Matcher, dialect: str
) -> SplitMetric:
    """Raises QueryFailed, which says why the metric has no such form."""
    writer = _Writer(metric.name, manifest, dialect)
    try:
        # The filters of a simple metric select the rows. Within others they apply to one part.
        is_simple = metric.type == "simple"
        measure = writer.measure(metric, [], with_filters=not is_simple)
    except SqlglotError:
        writer.refuse("its SQL is not understood")
    if len(writer.places) > 1:
        writer.refuse("its parts come from different tables, or have different dates")
    [(model, moment)] = writer.places.values()
    table = matcher.table(model.node_relation.address)
    if not (table and (column := matcher.column(table, moment))):
        writer.refuse("its date is not a plain column")
    return SplitMetric(table.label, column.label, measure, writer.where if is_simple else None)


class _Writer:
    def __init__(self, name: str, manifest: SemanticManifest, dialect: str) -> None:
        self._name, self._manifest, self._dialect = name, manifest, dialect
        self.places: dict[tuple[str, str], tuple[SemanticModel, str]] = {}  # with the date's SQL
        self.where: str | None = None  # of the last aggregate that was written

    def refuse(self, why: str) -> NoReturn:
        raise QueryFailed(
            f"The metric {self._name} cannot be taken apart, because {why}.",
            hint="Compare it with query_metrics, grouped by one dimension at a time.",
        )

    def measure(self, metric: Metric, filters: list[str], with_filters: bool = True) -> str:
        filters = [*filters, *metric.filter]
        if metric.type == "simple":
            return self._aggregate(self._manifest.aggregates(metric)[0], filters, with_filters)
        if metric.type not in ("ratio", "derived") or any(e.is_offset for e in metric.inputs):
            self.refuse("it reads rows from outside its period")
        parts = [
            self.measure(self._manifest.by_name[each.name], [*filters, *each.filter])
            for each in metric.inputs
        ]
        if metric.type == "ratio":
            real = exp.DataType.build("DOUBLE").sql(self._dialect)
            return f"CAST({parts[0]} AS {real}) / NULLIF({parts[1]}, 0)"
        names = [(each.alias or each.name).lower() for each in metric.inputs]
        root = exp.Paren(this=sqlglot.parse_one(metric.type_params.expr, read=self._dialect))
        for column in list(root.find_all(exp.Column)):
            if column.name.lower() not in names:
                self.refuse("its formula uses a dimension")
            part = parts[names.index(column.name.lower())]
            column.replace(exp.paren(sqlglot.parse_one(part, read=self._dialect)))
        return str(root.this.sql(self._dialect))

    def _aggregate(self, aggregate: Aggregate, filters: list[str], with_filters: bool) -> str:
        model, measure, given = aggregate
        if measure.non_additive_dimension or measure.agg not in _AGGREGATES:
            self.refuse("it is not a sum, count, average, minimum or maximum of all its rows")
        own = {each.name: each.sql for each in (*model.dimensions, *model.entities)}
        moment = own.get(model.time_dimension(measure), "")
        self.places[model.name, moment] = model, moment
        keys = [model.primary_entity, *(e.name for e in model.entities if e.type != "foreign")]
        times = {each.name for each in model.dimensions if each.type == "time"}

        def write(reference: Reference) -> str:
            link, _, name = reference.name.rpartition("__")
            is_own = name in own and (link in keys or not link) and not reference.per
            if not is_own or name in times or name == METRIC_TIME:
                self.refuse("it is filtered by a date, or by another table")
            return own[name] if own[name].isidentifier() else f"({own[name]})"

        conditions = (rewritten(each, self._dialect, write) for each in [*filters, *given.filter])
        self.where, value = " AND ".join(conditions) or None, measure.sql
        if self.where and with_filters:
            value = f"CASE WHEN {self.where} THEN {value} END"
        sql = _AGGREGATES[measure.agg].format(value)
        return sql if given.fill_nulls_with is None else f"COALESCE({sql}, {given.fill_nulls_with})"
