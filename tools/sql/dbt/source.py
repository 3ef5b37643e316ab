"""A data source together with the dbt project that builds it, as one profile may read both."""

import asyncio
from dataclasses import dataclass
from typing import cast

from tools.sql.dbt.manifest import Manifest
from tools.sql.dbt.matching import Matcher
from tools.sql.dbt.metrics.layer import SemanticLayer
from tools.sql.dbt.metrics.semantic_manifest import SemanticManifest
from tools.sql.dbt.overlay import overlaid
from tools.sql.dbt.project import DbtProject
from tools.sql.hidden_names import HiddenNames, compare
from tools.sql.schema import Schema
from tools.sql.source import DataSource


@dataclass(frozen=True)
class DbtView:
    """What a profile is given of one version of the database and of the manifests."""

    plain: Schema  # as the database alone describes it
    manifest: Manifest
    semantic: SemanticManifest
    schema: Schema
    matcher: Matcher
    metrics: SemanticLayer


class DbtSource:
    """Stands in for a DataSource. Only its schema differs, so no query is checked differently.

    `whole` is the same database with no profile's rules, if this profile has any.
    """

    def __init__(self, source: DataSource, project: DbtProject, whole: DataSource | None) -> None:
        self.project = project
        self._source = source
        self._whole = whole
        empty = Schema(())
        self.latest = self._build(empty, Manifest(), project.semantic.value, empty)
        self._building = asyncio.Lock()
        # Not __getattr__, which isinstance does not ask when it checks a protocol.
        for name in (*vars(DataSource), *DataSource.__annotations__):
            if not (name.startswith("_") or hasattr(self, name)):
                setattr(self, name, getattr(source, name))

    def in_language(self, language: str) -> DataSource:
        speaking = self._source.in_language(language)
        return cast(DataSource, self) if speaking is self._source else speaking

    async def schema(self, max_age: float = 3) -> Schema:
        return (await self.view(max_age)).schema

    async def view(self, max_age: float = 3) -> DbtView:
        own = await self._source.schema(max_age)
        manifest, semantic = await self.project.current()
        async with self._building:
            last = self.latest
            if not (last.plain is own and last.manifest is manifest and last.semantic is semantic):
                whole = await self._whole.schema(max_age=0) if self._whole else own
                view = await asyncio.to_thread(self._build, own, manifest, semantic, whole, last)
                self.latest = view
        return self.latest

    def _build(
        self,
        own: Schema,
        manifest: Manifest,
        semantic: SemanticManifest,
        whole: Schema,
        last: DbtView | None = None,
    ) -> DbtView:
        source = self._source
        matcher = Matcher(own, whole, has_schemas=source.dialect.name != "DuckDB")
        hidden = _hidden(own, whole, manifest, matcher) if self._whole else HiddenNames()
        schema = overlaid(own, manifest, matcher, hidden, source.rights.send_rows_to_model)
        # Most runs of dbt change nothing here, and a new object would have its values read anew.
        if last and last.plain is own and last.schema == schema:
            schema = last.schema
        metrics = SemanticLayer(semantic, matcher, source.dialect.name, hidden, bool(self._whole))
        return DbtView(own, manifest, semantic, schema, matcher, metrics)


def _hidden(own: Schema, whole: Schema, manifest: Manifest, matcher: Matcher) -> HiddenNames:
    """dbt has names of its own for hidden tables, and knows of tables that are not built yet."""
    names, shown = set[str](), set[str]()
    for each in manifest.relations:
        (shown if matcher.table(each.address) else names).update([each.name, each.address.name])
    return compare([own], [whole], names - shown)
