"""Checks SQL against a profile's rules. A refusal names only what the query wrote, or may read."""

from collections.abc import Sequence

from psycopg2 import errorcodes

from tools.sql.errors import QueryFailed, Refused
from tools.sql.postgres.access.hidden_columns import QueryLevel
from tools.sql.postgres.access.name_resolution import (
    UNKNOWN,
    FromItem,
    HiddenColumnReached,
    VisibleColumn,
)
from tools.sql.postgres.access.rules import Denied, Rules
from tools.sql.postgres.catalog.cache import Snapshot
from tools.sql.postgres.catalog.objects import Function, Relation
from tools.sql.postgres.guard import allowlist
from tools.sql.postgres.parsing.parser import Node
from tools.sql.postgres.parsing.references import Name, References
from tools.text import first_few

_MOST_TABLES = 20
_FOR_STRUCTURE = "For structure, use the tables shown to you, or describe_tables."
# For each way of reaching a hidden column, why it is refused and what to write instead.
_WAYS = {
    "column": ("the column {} may not be read here", "Qualify it if another table's is meant."),
    "unknown": ("{} is not a column that may be read here", ""),
    "star": (
        "{} takes in columns that may not be read here",
        "Name the columns; in EXISTS, select 1.",
    ),
    "row": ("the whole row {} may not be read here", "Name the columns."),
    "natural": ("{} may compare columns that may not be read here", "Join with ON."),
    "aliases": ("{} may cover columns that may not be read here", "Rename with AS instead."),
}


class AccessCheck:
    """Refuses a query that uses a table, column or function that the profile may not read."""

    def __init__(self, snapshot: Snapshot, rules: Rules, denied: Denied, any_schema: bool) -> None:
        self._snapshot = snapshot
        self._rules = rules
        self._denied = denied
        self._any_schema = any_schema

    def check(self, trees: Sequence[Node], named: References, sql: str = "") -> None:
        """With the query's text, a mistaken name fails as in PostgreSQL, and can be repaired."""
        for _, name in named.relations:
            for relation in self._relations(name):
                self._check_relation(name, relation)
        for name in named.types:
            self._check_type(name, written_as_call=False)
        # t(x) and x.t are also casts to t.
        casts = [call.function for call in named.calls if len(call.arguments) == 1]
        casts += [Name(None, each[1]) for each in named.fields if named.may_take_scalar(*each)]
        for name in casts:
            self._check_type(name, written_as_call=True)
        try:
            QueryLevel(self._source).check(list(trees))
        except HiddenColumnReached as reached:
            raise self._explained(reached, sql) from None
        except RecursionError:
            raise Refused("the SQL is nested too deeply", "Write a simpler query.") from None

    def check_function(self, function: Function) -> None:
        if function.built_in and allowlist.DESCRIBING_FUNCTIONS.fullmatch(function.name):
            raise Refused(f"{function.name}() may not be used here", _FOR_STRUCTURE)

    def _relations(self, name: Name) -> list[Relation]:
        return self._snapshot.objects.relations.meant(name, self._any_schema)

    def _check_relation(self, name: Name, relation: Relation) -> None:
        reason = f"{'.'.join(filter(None, name))} may not be read here"
        if relation.oid in self._denied.denied_tables:
            labels = [table.label for table in self._snapshot.schema.tables]
            listed = first_few(labels, _MOST_TABLES, ", …") or "none"
            raise Refused(reason, f"The tables that may be read: {listed}.")
        if relation.oid not in self._rules.relation_infos:
            # information_schema respects a role's grants, but knows nothing of our rules.
            by_grants = relation.schema == "information_schema" and not self._rules.for_stored
            if not (by_grants or relation.name.startswith("pg_timezone_")):
                raise Refused(reason, _FOR_STRUCTURE)

    def _check_type(self, name: Name, written_as_call: bool) -> None:
        for each in self._rules.types.meant(name, self._any_schema):
            if written_as_call and each.is_row:
                continue  # PostgreSQL never takes that for a cast
            if allowlist.NAMING_TYPES.fullmatch(each.name) or any(
                oid in self._denied.denied_tables or self._denied.hides(oid) for oid in each.holds
            ):
                raise Refused(f"the type {name.name} may not be used here", "Use plain types.")

    def _source(self, name: Name) -> FromItem:
        relations = self._relations(name)
        options = [self._columns(relation.oid) for relation in relations] or [[UNKNOWN]]
        columns = options[0]
        if len(options) > 1:  # the columns that any of them hides, and those they all have
            columns = [UNKNOWN, *(each for some in options for each in some if each.hidden_in)]
            columns += [each for each in options[0] if all(each in some for some in options)]
        return FromItem(name.name, columns, tuple(relation.schema for relation in relations))

    def _columns(self, oid: int) -> list[VisibleColumn]:
        if not (info := self._rules.relation_infos.get(oid)):
            return [UNKNOWN]
        hides = self._denied.hides(oid)
        return [VisibleColumn(name, oid if name in hides else None) for name in info.names]

    def _explained(self, reached: HiddenColumnReached, sql: str) -> QueryFailed:
        if reached.how == "unknown" and sql:
            return QueryFailed(
                f"column {reached.written} does not exist",
                position=len(sql.encode()[: reached.location].decode()) + 1,
                sql=sql,
                code=errorcodes.UNDEFINED_COLUMN,
            )
        reason, advice = _WAYS[reached.how]
        lists = "; ".join(map(self._readable, reached.relations))
        hint = f"{advice} The columns that may be read: {lists}."
        return Refused(reason.format(reached.written), hint.strip())

    def _readable(self, oid: int) -> str:
        info = self._rules.relation_infos[oid]
        for table in self._snapshot.schema.by_schema.get(info.schema, ()):
            if table.name == info.name:
                return table.outline()
        return f"{info.name} ({', '.join(self._rules.readable(info))})"  # a partition
