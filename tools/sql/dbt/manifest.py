"""What manifest.json says of the tables that a dbt project builds and reads."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasPath, BaseModel, Field

from config.errors import SetupError
from tools.sql.dbt.artifacts import read_artifact, validated
from tools.sql.schema.tables import Layer

_RELATIONS = ("model", "seed", "snapshot", "source")
_UNUSED = {
    *("checksum", "compiled_code", "constraints", "contract", "doc_blocks", "docs", "macro_sql"),
    *("meta", "metrics", "raw_code", "refs", "sources", "tags", "unrendered_config"),
}
_MART = re.compile(r"(marts?|gold)/|(fct|fact|dim|mart|rpt)_")
_STAGING = re.compile(r"(staging|stg|base|intermediate|int|raw|bronze|silver)/|(stg|int|base)_")


class Address(NamedTuple):
    """Where dbt puts a table."""

    database: str
    schema: str
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


class Relationship(NamedTuple):
    """A `relationships` test."""

    column: str
    to: Address
    field: str


@dataclass
class DbtRelation:
    """A model, seed, snapshot or source, with what its tests say of its columns."""

    name: str  # in dbt; its table may have another
    address: Address
    is_source: bool
    layer: Layer | None
    description: str
    columns: dict[str, str]  # their descriptions
    accepted: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unique: list[str] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)


@dataclass(frozen=True)
class Manifest:
    """The relations that should exist in the database."""

    relations: tuple[DbtRelation, ...] = ()
    has_semantic_layer: bool = False


class _Column(BaseModel):
    description: str = ""


class _Config(BaseModel):
    enabled: bool = True
    materialized: str = ""
    where: str = ""


class _Test(BaseModel):
    name: str = ""
    namespace: str = "dbt"
    arguments: dict[str, Any] = Field({}, validation_alias=AliasPath("kwargs"))


class _Node(BaseModel):
    resource_type: str
    name: str
    database: str = ""
    schema_name: str = Field("", alias="schema")
    alias: str = ""
    identifier: str = ""  # of a source
    source_name: str = ""
    source_description: str = ""
    description: str = ""
    fqn: list[str] = []
    columns: dict[str, _Column] = {}
    config: _Config = _Config()
    depends_on: dict[str, Any] = {}
    attached_node: str = ""
    column_name: str = ""
    test_metadata: _Test = _Test()

    @property
    def parents(self) -> list[str]:
        return list(dict.fromkeys(self.depends_on.get("nodes", ())))


def read_manifest(path: Path) -> Manifest:
    """Raises SetupError."""
    content = read_artifact(path, _UNUSED)
    groups = [content.get("nodes"), content.get("sources", {})]
    is_catalog = "/catalog/" in str(content.get("metadata", ""))
    if is_catalog or not all(isinstance(group, dict) for group in groups):
        raise SetupError("it is not dbt's manifest.json")
    nodes = {
        key: node
        for group in groups
        for key, fields in (group or {}).items()
        if (node := validated(_Node, fields, key)).config.enabled
    }
    built_on = {p for node in nodes.values() if node.resource_type == "model" for p in node.parents}
    relations = {
        key: DbtRelation(
            node.name,
            Address(node.database, node.schema_name, node.identifier or node.alias or node.name),
            node.resource_type == "source",
            _layer(node, key in built_on),
            node.description or node.source_description,
            {name: column.description for name, column in node.columns.items()},
        )
        for key, node in nodes.items()
        if node.resource_type in _RELATIONS and node.config.materialized != "ephemeral"
    }
    for node in nodes.values():
        if node.resource_type == "test" and node.test_metadata.namespace == "dbt":
            _note_test(node, nodes, relations)
    return Manifest(tuple(relations.values()), bool(content.get("semantic_models")))


def _layer(node: _Node, is_built_on: bool) -> Layer | None:
    """dbt does not record layers, so this goes by its conventions for names and folders."""
    if node.resource_type != "model":
        return "raw" if node.resource_type == "source" else None
    for part in (node.name, *(f"{folder}/" for folder in reversed(node.fqn[1:-1]))):
        if _MART.match(part.lower()):
            return "mart"
        if _STAGING.match(part.lower()):
            return "staging"
    return None if is_built_on else "mart"


def _note_test(test: _Node, nodes: dict[str, _Node], relations: dict[str, DbtRelation]) -> None:
    kind, arguments = test.test_metadata.name, test.test_metadata.arguments
    if isinstance(nested := arguments.get("arguments"), dict):  # unless dbt has lifted them out
        arguments = arguments | nested
    tested = test.attached_node or _tested(str(arguments.get("model", "")), test.parents, nodes)
    column = str(test.column_name or arguments.get("column_name", ""))
    if not (column and (relation := relations.get(tested))):
        return
    if kind == "unique" and not test.config.where:
        relation.unique.append(column)
    elif kind == "accepted_values" and isinstance(values := arguments.get("values"), list):
        texts = (str(v).lower() if isinstance(v, bool) else str(v) for v in values if v is not None)
        if arguments.get("quote") is False:  # each value is then a piece of SQL
            texts = (text.removeprefix("'").removesuffix("'") for text in texts)
        known = (*relation.accepted.get(column, ()), *(t for t in texts if "{{" not in t))
        relation.accepted[column] = tuple(dict.fromkeys(known))
    elif kind == "relationships" and re.search(r"\b(ref|source)\s*\(", str(arguments.get("to"))):
        other = next((key for key in test.parents if key != tested), tested)
        if target := relations.get(other):
            key = Relationship(column, target.address, str(arguments.get("field", "")))
            relation.relationships.append(key)


def _tested(model: str, parents: list[str], nodes: dict[str, _Node]) -> str:
    """What a test is on, where dbt does not say: for a source, and in old manifests."""
    names = re.findall(r"""['"]([^'"]+)['"]""", model)
    wanted = names if "source(" in model else ["", *names[-1:]]
    named = (k for k in parents if k in nodes and [nodes[k].source_name, nodes[k].name] == wanted)
    return next(named, parents[0] if len(parents) == 1 else "")
