"""Has MetricFlow write a metric query's SQL. No other file uses MetricFlow, which is optional."""

import json
import logging
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

from tools.sql.dbt.manifest import Address

if TYPE_CHECKING:
    from metricflow.engine.metricflow_engine import MetricFlowEngine

# The dialects that MetricFlow writes, with sqlglot's name for each.
DIALECTS = {"PostgreSQL": "postgres", "Trino": "trino", "DuckDB": "duckdb"}
NOT_INSTALLED = (
    "Governed metrics need MetricFlow, which is not installed. In a clone, run `uv sync`. "
    "Otherwise install DocMind again from its repository: `pip install 'docmind[dbt] @ git+URL'`, "
    "or the same with `uv tool install`."
)
NO_DIALECT = (
    "MetricFlow has no {dialect} dialect, so this source's governed metrics cannot be computed. "
    "Its dbt descriptions, joins and values are used all the same."
)
_MOST_MESSAGE_CHARS = 700


class NotCompiled(Exception):
    """MetricFlow refused. Its words may name anything in the manifest."""


class Unavailable(Exception):
    """No metric of the source can be compiled. The message says why, and names nothing."""


@dataclass(frozen=True)
class MetricQuery:
    """A request whose names have been checked. `where` is a template that DocMind wrote."""

    metrics: Sequence[str]
    group_by: Sequence[str] = ()
    where: str | None = None
    order_by: Sequence[str] = ()
    limit: int | None = None


class Compiler:
    """Compiles the metrics of one version of a manifest, for all profiles. Its methods block.

    MetricFlow is given a stand-in for each table's name, and the real name is put in afterwards.
    So it does not matter what the database was called where dbt ran.
    """

    def __init__(self, content: dict[str, Any]) -> None:
        self._content = content
        self._schema = f"s{uuid4().hex}"  # random, so that no filter holds it by chance
        self._addresses: list[Address] = []
        self._engine: MetricFlowEngine | None = None
        self._lock = threading.Lock()  # MetricFlow's caches are not made for threads

    def sql(self, query: MetricQuery, dialect: str, label: Callable[[Address], str]) -> str:
        """`label` gives a table's name in a query. Raises Unavailable and NotCompiled."""
        if dialect not in DIALECTS:
            raise Unavailable(NO_DIALECT.format(dialect=dialect))
        try:
            with self._lock:
                sql = self._explain(query, dialect)
        except ImportError:
            raise Unavailable(NOT_INSTALLED) from None
        except Exception as error:  # MetricFlow raises many kinds, and plain RuntimeError too
            raise NotCompiled(_reason(error)) from None
        return re.sub(rf"{self._schema}\.t(\d+)", lambda t: label(self._addresses[int(t[1])]), sql)

    def _explain(self, query: MetricQuery, dialect: str) -> str:
        from metricflow.engine.metricflow_engine import MetricFlowQueryRequest

        self._engine = self._engine or self._open(dialect)
        request = MetricFlowQueryRequest.create(
            metric_names=query.metrics,
            group_by_names=query.group_by,
            where_constraints=[query.where] if query.where else None,
            order_by_names=query.order_by,
            limit=query.limit,
        )
        return self._engine.explain(request).sql_statement.without_descriptions.sql

    def _open(self, dialect: str) -> "MetricFlowEngine":
        from metricflow.engine.metricflow_engine import MetricFlowEngine
        from metricflow.protocols.sql_client import SqlClient, SqlEngine
        from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
        from metricflow.sql.render.postgres import PostgresSQLSqlPlanRenderer
        from metricflow.sql.render.trino import TrinoSqlPlanRenderer
        from metricflow_semantics.model import dbt_manifest_parser
        from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

        # It logs each request, whose filter may quote a stored value.
        for name in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        kind, renderer = {
            "PostgreSQL": (SqlEngine.POSTGRES, PostgresSQLSqlPlanRenderer),
            "Trino": (SqlEngine.TRINO, TrinoSqlPlanRenderer),
            "DuckDB": (SqlEngine.DUCKDB, DuckDbSqlPlanRenderer),
        }[dialect]
        # It has no way to run anything: MetricFlow only writes the SQL.
        client = SimpleNamespace(sql_engine_type=kind, sql_plan_renderer=renderer())
        text = json.dumps(json.loads(json.dumps(self._content), object_hook=self._with_stand_in))
        manifest = dbt_manifest_parser.parse_manifest_from_dbt_generated_manifest(text)
        return MetricFlowEngine(SemanticManifestLookup(manifest), cast(SqlClient, client))

    def _with_stand_in(self, fields: dict[str, Any]) -> dict[str, Any]:
        stand_in = f"{self._schema}.t{len(self._addresses)}"
        if {"alias", "schema_name"} <= fields.keys():
            place = (fields.get("database", ""), fields["schema_name"], fields["alias"])
            self._addresses.append(Address(*place))
            return fields | {"relation_name": stand_in}
        if {"location", "column_name", "grain"} <= fields.keys():  # a time spine before dbt 1.9
            parts = [part.strip('"`') for part in fields["location"].split(".")]
            self._addresses.append(Address(*["", "", *parts][-3:]))
            return fields | {"location": stand_in}
        return fields


def _reason(error: Exception) -> str:
    """MetricFlow's messages, without its suggestions and its account of the query."""
    messages = re.findall(
        r"Message:\s*(.*?)(?=Suggestions:|Query Input:|Issue Location:|\Z)", str(error), re.DOTALL
    )
    text = " ".join(" ".join(dict.fromkeys(messages or [str(error)])).split())
    text = re.sub(r": \(Pydantic.*\)", "", text)  # its own objects, as Python prints them
    return text[:_MOST_MESSAGE_CHARS] or type(error).__name__
