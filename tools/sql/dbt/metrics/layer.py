"""The metrics that one profile may use, and the SQL for a request of them."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from tools.sql.dbt.manifest import Address
from tools.sql.dbt.matching import Matcher
from tools.sql.dbt.metrics.compiler import DIALECTS, MetricQuery, NotCompiled, Unavailable
from tools.sql.dbt.metrics.filters import Reference, references, rewritten
from tools.sql.dbt.metrics.groupings import METRIC_TIME, Groupings, JoinGraph
from tools.sql.dbt.metrics.semantic_manifest import Aggregate, Metric, SemanticManifest
from tools.sql.dbt.metrics.splitting import SplitMetric, split
from tools.sql.errors import QueryFailed
from tools.sql.hidden_names import HiddenNames
from tools.sql.schema.terms import nearest
from tools.text import first_few

_GRAINS = (
    *("nanosecond", "microsecond", "millisecond", "second", "minute", "hour"),
    *("day", "week", "month", "quarter", "year"),
)
_MOST_NEAREST, _MOST_NAMES = 5, 40
_WITHHELD = "This metric query cannot be computed from what may be read here."


@dataclass(frozen=True)
class ListedMetric:
    """A metric as a profile is told of it."""

    name: str
    label: str
    description: str
    kind: str  # simple, ratio, derived, cumulative or conversion
    group_by: tuple[str, ...]  # the dimensions that are at most one join away
    format: str  # as for the SQL tool, or empty


class SemanticLayer:
    """One profile's metrics: those for which it may read every table and column needed.

    A hidden name gets the same answer as one that does not exist, because names are checked here
    and not by MetricFlow, which knows them all.
    """

    def __init__(
        self,
        manifest: SemanticManifest,
        matcher: Matcher,
        dialect: str,
        hidden: HiddenNames,
        is_narrowed: bool,
    ) -> None:
        self._manifest, self._matcher, self._dialect = manifest, matcher, dialect
        self._hidden, self._is_narrowed = hidden, is_narrowed
        self._sqlglot = DIALECTS.get(dialect, "mysql")
        self._graph = JoinGraph(manifest, matcher, self._sqlglot, hidden)
        self._spines = manifest.project_configuration.time_spines
        self._grains = {*_GRAINS, *(e.name for s in self._spines for e in s.custom_granularities)}
        self._usable = self._usable_metrics()
        unusable = manifest.by_name.keys() - self._usable.keys() if is_narrowed else set()
        self._hidden = hidden.with_words(unusable)
        usable = (manifest.by_name[name] for name in sorted(self._usable))
        self.listed = {m.name: self._listed(m) for m in usable if not m.type_params.is_private}

    @property
    def compiles(self) -> bool:
        """Whether MetricFlow can write the source's dialect."""
        return self._dialect in DIALECTS

    async def sql(
        self,
        metrics: Sequence[str],
        group_by: Sequence[str] = (),
        where: str | None = None,
        order_by: Sequence[str] = (),
        limit: int | None = None,
    ) -> str:
        """`metrics` are among `listed`. Raises QueryFailed, with what the model needs to mend."""
        query = MetricQuery(metrics, group_by, where, order_by, limit)
        return await asyncio.to_thread(self._compile, query)

    async def split(self, name: str) -> SplitMetric:
        """A metric as an aggregate of one table. Raises QueryFailed if it has no such form."""
        if name not in self.listed:
            refuse_name("metric", name, self.listed)
        metric = self._manifest.by_name[name]
        return await asyncio.to_thread(split, metric, self._manifest, self._matcher, self._sqlglot)

    def screened(self, error: QueryFailed) -> QueryFailed:
        """The model did not write a metric's SQL, so an error in it may tell of a hidden name."""
        tells = self._hidden.in_prose(f"{error} {str(error).replace('__', ' ')}")
        return QueryFailed(_WITHHELD, code=error.code) if tells else error

    def _compile(self, asked: MetricQuery) -> str:
        allowed = _shared([self._usable[name] for name in asked.metrics])
        group_by = list(dict.fromkeys(name.strip().lower() for name in asked.group_by))
        for name in group_by:
            self._check(name, allowed)
        where = (asked.where or "").strip()
        where = where and rewritten(where, self._sqlglot, lambda ref: self._call(ref, allowed))
        order_by = [_ordering(each, [*asked.metrics, *group_by]) for each in asked.order_by]
        query = MetricQuery(asked.metrics, group_by, where, order_by or group_by, asked.limit)
        try:
            return self._manifest.compiler.sql(query, self._dialect, self._label)
        except Unavailable as error:
            raise QueryFailed(str(error)) from None
        except NotCompiled as error:
            raise self.screened(QueryFailed(f"MetricFlow cannot compile it: {error}")) from None

    def _label(self, address: Address) -> str:
        if table := self._matcher.table(address):
            return table.full_label
        lacking = f"It needs the dbt model {address}, which the database lacks."
        raise QueryFailed(_WITHHELD if self._is_narrowed else lacking)

    def _without_grain(self, name: str, allowed: Groupings) -> str:
        start, _, grain = name.rpartition("__")
        return start if grain in self._grains and allowed.get(start) == "time" else name

    def _check(self, name: str, allowed: Groupings) -> str:
        """The name without its grain."""
        if (bare := self._without_grain(name, allowed)) not in allowed:
            names = [f"{each}__day" if kind == "time" else each for each, kind in allowed.items()]
            refuse_name("dimension of these metrics", name, names)
        return bare

    def _call(self, reference: Reference, allowed: Groupings) -> str:
        """The Jinja for a name in the model's filter. Only names from the manifest get into it."""
        name, per, date_part = reference
        if per:
            if name not in self.listed:
                refuse_name("metric", name, self.listed)
            self._check(per, _shared([allowed, self._usable[name]]))
            return f"{{{{ Metric({name!r}, group_by=[{per!r}]) }}}}"
        bare = self._check(name, allowed)
        function = "Entity" if allowed[bare] == "entity" else "Dimension"
        grain = f".grain({name.rpartition('__')[2]!r})" if bare != name else ""
        part = f".date_part({date_part!r})" if date_part else ""
        return f"{{{{ {function}({bare!r}){grain}{part} }}}}"

    def _usable_metrics(self) -> dict[str, Groupings]:
        """A filter may name any other metric, so this repeats until no more of them drop out."""
        candidates = set(self._manifest.by_name)
        while True:
            usable: dict[str, Groupings] = {}
            for metric in (each for each in self._manifest.metrics if each.name in candidates):
                if (groupings := self._groupings_of(metric, usable, candidates)) is not None:
                    usable[metric.name] = groupings
            if usable.keys() == candidates:
                return usable
            candidates = set(usable)

    def _groupings_of(
        self, metric: Metric, usable: dict[str, Groupings], candidates: set[str]
    ) -> Groupings | None:
        """None if the profile cannot use the metric."""
        has_spine = any(self._matcher.table(each.node_relation.address) for each in self._spines)
        if self._spines and not has_spine and any(each.is_offset for each in metric.inputs):
            return None
        parts = [(self._of_measure(each), each[2]) for each in self._manifest.aggregates(metric)]
        parts += [(usable.get(each.name), each) for each in metric.inputs]
        found = []
        for groupings, given in parts:
            if groupings is None or not self._can_filter(given.filter, groupings, candidates):
                return None
            found.append(groupings)
        # A conversion is counted by the dimensions of its first event.
        shared = _shared(found[:1] if metric.type == "conversion" else found)
        return shared if found and self._can_filter(metric.filter, shared, candidates) else None

    def _of_measure(self, aggregate: Aggregate) -> Groupings | None:
        model, measure, _ = aggregate
        own, moment = self._graph.elements(model.name), measure.non_additive_dimension
        needed = [moment.name, *moment.window_groupings] if moment else []
        if not (self._graph.can_read(model, measure) and own.keys() >= set(needed)):
            return None
        time: Groupings = {METRIC_TIME: "time"} if model.time_dimension(measure) in own else {}
        return time | self._graph.groupings(model.name)

    def _can_filter(self, templates: list[str], allowed: Groupings, metrics: set[str]) -> bool:
        try:
            named = [each for template in templates for each in references(template)]
        except QueryFailed:
            return not self._is_narrowed
        # A filter may also name a column outright.
        texts = (re.sub(r"\{\{.*?\}\}|'[^']*'", " ", each, flags=re.DOTALL) for each in templates)
        return not any(map(self._hidden.in_prose, texts)) and all(
            name in metrics if per else self._without_grain(name, allowed) in allowed
            for name, per, _ in named
        )

    def _listed(self, metric: Metric) -> ListedMetric:
        near = [
            name
            for name, kind in self._usable[metric.name].items()
            if kind != "entity" and name.count("__") < 2
        ]
        return ListedMetric(
            metric.name,
            self._hidden.without(metric.label)[0] or metric.name,
            " ".join(self._hidden.without(metric.description)[0].split()),
            metric.type,
            tuple(sorted(near)),
            str(metric.config.meta.get("format", "")),
        )


def refuse_name(what: str, name: str, choices: Iterable[str]) -> NoReturn:
    names = sorted(choices, key=lambda each: (each.count("__") > 1, each))
    if near := [each for _, each in nearest(name[:200], names, _MOST_NEAREST)]:
        hint = f"The nearest: {', '.join(near)}."
    else:
        hint = f"Choose from: {first_few(names, _MOST_NAMES, ', …') or 'none'}."
    raise QueryFailed(f"There is no {what} named {name[:200]}.", hint=hint)


def _shared(groupings: Sequence[Groupings]) -> Groupings:
    first, *others = groupings or [{}]
    return {name: kind for name, kind in first.items() if all(name in each for each in others)}


def _ordering(text: str, names: list[str]) -> str:
    """MetricFlow's form, in which a minus means descending. SQL's form is taken too."""
    name, _, direction = text.strip().lower().partition(" ")
    if direction.strip() not in ("", "asc", "desc") or name.removeprefix("-") not in names:
        refuse_name("metric or group_by in this call", text, names)
    return f"-{name.removeprefix('-')}" if direction.strip() == "desc" else name
