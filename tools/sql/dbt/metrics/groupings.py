"""What a semantic model's rows can be grouped and filtered by, with a profile's columns."""

from collections import defaultdict
from functools import cache
from typing import Literal

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tools.sql.dbt.matching import Matcher
from tools.sql.dbt.metrics.semantic_manifest import Element, SemanticManifest, SemanticModel
from tools.sql.hidden_names import HiddenNames

Groupings = dict[str, Literal["time", "categorical", "entity"]]  # by MetricFlow's name

METRIC_TIME = "metric_time"
_MOST_JOINS = 2  # MetricFlow's own limit


class JoinGraph:
    """The semantic models, joined by their entities. It has nothing that the profile hides."""

    def __init__(
        self, manifest: SemanticManifest, matcher: Matcher, dialect: str, hidden: HiddenNames
    ) -> None:
        self._matcher, self._dialect, self._hidden = matcher, dialect, hidden
        self._models = {model.name: model for model in manifest.semantic_models}
        self._owners: dict[str, list[str]] = defaultdict(list)  # the models that an entity leads to
        self.elements = cache(self._elements)
        self.groupings = cache(self._groupings)
        for model in manifest.semantic_models:
            for entity in model.entities:
                if entity.type != "foreign" and entity.name in self.elements(model.name):
                    self._owners[entity.name].append(model.name)

    def can_read(self, model: SemanticModel, element: Element) -> bool:
        if not (table := self._matcher.table(model.node_relation.address)):
            return False
        if self._matcher.column(table, element.sql):
            return True
        try:
            columns = sqlglot.parse_one(element.sql, read=self._dialect).find_all(exp.Column)
        except SqlglotError:  # the guard checks the final SQL anyway
            return not self._hidden.in_definition(element.sql)
        return all(
            any(self._matcher.column(table, part.name) for part in each.parts) for each in columns
        )

    def _elements(self, name: str) -> Groupings:
        """A model's own dimensions and entities, by their bare names."""
        model, found = self._models[name], Groupings()
        for each in model.dimensions:
            if self.can_read(model, each):
                found[each.name] = "time" if each.type == "time" else "categorical"
        return found | {
            each.name: "entity" for each in model.entities if self.can_read(model, each)
        }

    def _groupings(self, name: str) -> Groupings:
        model, own = self._models[name], self.elements(name)
        found: Groupings = {each: kind for each, kind in own.items() if kind == "entity"}
        keys = [each.name for each in model.entities if each.type != "foreign" and each.name in own]
        for key in filter(None, [model.primary_entity, *keys]):
            found |= {f"{key}__{each}": kind for each, kind in own.items() if each != key}
        return self._joined([name], []) | found

    def _joined(self, path: list[str], links: list[str]) -> Groupings:
        found = Groupings()
        entities = [name for name, kind in self.elements(path[-1]).items() if kind == "entity"]
        for entity in (each for each in entities if each not in links):
            for other in (each for each in self._owners[entity] if each not in path):
                prefix, theirs = "__".join([*links, entity]), self.elements(other)
                found |= {f"{prefix}__{name}": k for name, k in theirs.items() if name != entity}
                if len(links) + 1 < _MOST_JOINS:
                    found |= self._joined([*path, other], [*links, entity])
        return found
