"""The tables and aliases of a parsed query, for telling what its names were meant to be."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tools.sql.postgres.catalog.cache import Snapshot
from tools.sql.postgres.parsing.parser import Node, Statement
from tools.sql.postgres.parsing.references import Name
from tools.sql.quoting import identifier
from tools.sql.schema.tables import Table, TableColumn


class Side(NamedTuple):
    """One side of a comparison between two columns."""

    alias: str
    table: Table
    column: str  # as written, so perhaps not one of the table's


class QueryTables:
    """All levels of the query taken as one, which is enough for a hint or a unique match."""

    def __init__(self, statement: Statement, snapshot: Snapshot) -> None:
        self._sql = statement.sql
        self.nodes = list(_walk(statement.tree))
        self.ctes = {node["ctename"] for node in self.all("CommonTableExpr")}
        self.tables: list[tuple[str, Table]] = []  # each with its alias, or else its name
        self.aliases = {node["aliasname"] for node in self.all("alias")}
        self.outputs = {node["name"] for node in self.all("ResTarget") if "name" in node}
        for _, node in self.nodes:
            self.outputs.update(strings(node.get("colnames", []) + node.get("aliascolnames", [])))
        for node in sorted(self.all("RangeVar"), key=lambda each: each.get("location", 0)):
            name = Name(node.get("schemaname"), node["relname"])
            alias = node.get("alias", {}).get("aliasname", name.name)
            self.aliases.add(alias)
            if name.schema or name.name not in self.ctes:
                for found in snapshot.objects.relations.meant(name):
                    tables = snapshot.schema.by_schema.get(found.schema, ())
                    self.tables += [(alias, each) for each in tables if each.name == found.name]

    def all(self, kind: str) -> list[Node]:
        return [node for each, node in self.nodes if each == kind]

    def at(self, position: int | None, kind: str) -> Node | None:
        """The node of that kind at an error's position."""
        offset = len(self._sql[: position - 1].encode()) if position else None
        return next((node for node in self.all(kind) if node.get("location", 0) == offset), None)

    def offset(self, node: Node) -> int:
        """Where it starts, in characters. The parser counts bytes."""
        return len(self._sql.encode()[: node["location"]].decode())

    @staticmethod
    def holds(tree: Node, node: Node) -> bool:
        return any(each is node for _, each in _walk(tree))

    @staticmethod
    def equality(join: Node) -> tuple[Node, Node] | None:
        """The two columns whose equality is the join's whole condition."""
        test = join.get("quals", {}).get("A_Expr", {})
        is_equality = test.get("kind") == "AEXPR_OP" and strings(test["name"]) == ["="]
        return operands(test) if is_equality else None

    def joined(self, join: Node) -> tuple[Side, Side] | None:
        """For a JOIN b ON a.x = b.y: the earlier table's side, then the joined one's."""
        equal, added = self.equality(join), join["rarg"].get("RangeVar")
        if not (equal and added):
            return None
        own, tables = added.get("alias", {}).get("aliasname", added["relname"]), dict(self.tables)
        sides = [Side(a, tables[a], name) for a, name in map(column_name, equal) if a in tables]
        sides.sort(key=lambda side: side.alias == own)
        if [side.alias == own for side in sides] != [False, True]:
            return None
        return sides[0], sides[1]

    def written_aliases(self) -> dict[str, str]:
        """By the table's label, the last table first. One that is there twice has its first."""
        return {table.label: written_alias(alias) for alias, table in reversed(self.tables)}

    def tables_for(self, qualifier: str | None) -> list[tuple[str, Table]]:
        """The tables that a column with this qualifier can come from."""
        return [each for each in self.tables if each[0] == qualifier] or self.tables

    def columns(self, reference: Node) -> list[tuple[Table, TableColumn]]:
        qualifier, name = column_name(reference)
        found = {
            table.label: (table, column)
            for _, table in self.tables_for(qualifier)
            for column in table.columns
            if column.name == name
        }
        return list(found.values())


def strings(nodes: list[Node]) -> list[str]:
    return [each["String"].get("sval", "") if "String" in each else "*" for each in nodes]


def column_name(reference: Node) -> tuple[str | None, str]:
    *qualifiers, name = strings(reference["fields"])
    return (qualifiers[-1] if qualifiers else None), name


def operands(test: Node) -> tuple[Node, Node] | None:
    """An operator's two sides, if both are columns."""
    one, other = (test.get(side, {}).get("ColumnRef") for side in ("lexpr", "rexpr"))
    return (one, other) if one and other else None


def written_alias(alias: str) -> str:
    return alias if re.fullmatch(r"[a-z_][a-z\d_]*", alias) else identifier(alias)


def _walk(tree: Node) -> Iterator[tuple[str, Node]]:
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, dict):
            yield from ((key, value) for key, value in node.items() if isinstance(value, dict))
            pending += reversed(node.values())
