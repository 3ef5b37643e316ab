"""Follows every name in a parsed query to its table, to see that none is a hidden column.

Only a table's own item of FROM has hidden columns: a subquery is checked where it selects them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tools.sql.postgres.access.name_resolution import (
    UNKNOWN,
    Columns,
    FromItem,
    HiddenColumnReached,
    Namespace,
    VisibleColumn,
    has,
    hidden,
)
from tools.sql.postgres.parsing.parser import Node
from tools.sql.postgres.parsing.references import Name

_MOST_COLUMNS = 1664  # PostgreSQL's own limit; `SELECT *, *` doubles them at each level
_OWN_RULES = frozenset(
    {"withClause", "larg", "rarg", "fromClause", "targetList"}
    | {"sortClause", "distinctClause", "groupClause"}
)


@dataclass(frozen=True)
class QueryLevel:
    """One level of a query, with the levels and CTEs around it."""

    table: Callable[[Name], FromItem]
    outer: Namespace = field(default_factory=Namespace)
    ctes: Mapping[str, Columns] = field(default_factory=dict)

    def check(self, node: Any) -> None:
        """Raises HiddenColumnReached. The node, an expression or statement, sees `outer`."""
        pending = [node]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending += reversed(node)
            elif isinstance(node, dict):
                if "SelectStmt" in node:
                    self._select(node["SelectStmt"])
                elif "ColumnRef" in node:
                    self._reference(node["ColumnRef"])
                else:
                    pending += reversed(node.values())

    def _seeing(self, sources: Sequence[FromItem]) -> "QueryLevel":
        return replace(self, outer=Namespace(sources, self.outer))

    def _reference(self, node: Node) -> Columns:
        words = [each.get("String", {}).get("sval") for each in node["fields"]]
        return self.outer.resolve(words, node.get("location", 0))

    def _select(self, node: Node) -> Columns:
        level = self._with(node["withClause"]) if "withClause" in node else self
        sources: list[FromItem] = []
        for item in node.get("fromClause", ()):
            sources += level._from(item, sources)
        inside = level._seeing(sources)
        outputs: list[VisibleColumn] = []
        for target in node.get("targetList", ()):
            outputs += inside._target(target["ResTarget"])
            if len(outputs) > _MOST_COLUMNS:
                outputs = [UNKNOWN]
        if "larg" in node:
            outputs += level._select(node["larg"])
            level._select(node["rarg"])
        elif "valuesLists" in node:
            outputs.append(UNKNOWN)
        inside.check([value for key, value in node.items() if key not in _OWN_RULES])

        # A bare name in ORDER BY or DISTINCT ON prefers an output; in GROUP BY, an input.
        sorts = [each["SortBy"]["node"] for each in node.get("sortClause", ())]
        for each in sorts + node.get("distinctClause", []):
            if not ((name := _bare_name(each)) and VisibleColumn(name) in outputs):
                inside.check(each)
        for each in node.get("groupClause", ()):
            name = _bare_name(each)
            if not (name and (has(inside.outer.columns, name) or VisibleColumn(name) in outputs)):
                inside.check(each)
        return outputs

    def _target(self, node: Node) -> Columns:
        value = node["val"]
        if reference := value.get("ColumnRef"):
            columns = self._reference(reference)
            if "A_Star" in reference["fields"][-1]:
                return columns
        self.check(value)
        if any("A_Star" in each for each in value.get("A_Indirection", {}).get("indirection", ())):
            return [UNKNOWN]
        return [VisibleColumn(node.get("name") or _output_name(value))]

    def _with(self, clause: Node) -> "QueryLevel":
        ctes = dict(self.ctes)
        level = replace(self, ctes=ctes)
        members = [each["CommonTableExpr"] for each in clause["ctes"]]
        # Without RECURSIVE a CTE sees only those before it: its own name is a real table.
        for cte in members if clause.get("recursive") else ():
            ctes[cte["ctename"]] = _renamed([UNKNOWN], cte.get("aliascolnames", ()))
        for cte in members:
            columns = level._select(cte["ctequery"]["SelectStmt"])
            if "search_clause" in cte or "cycle_clause" in cte:
                level.check(cte.get("cycle_clause"))
                columns = [*columns, UNKNOWN]
            ctes[cte["ctename"]] = _renamed(columns, cte.get("aliascolnames", ()))
        return level

    def _from(self, item: Node, earlier: list[FromItem]) -> list[FromItem]:
        """`earlier` are the items that LATERAL would see."""
        [(kind, node)] = item.items()
        match kind:
            case "RangeVar":
                name = Name(node.get("schemaname"), node["relname"])
                is_cte = not name.schema and name.name in self.ctes
                sources = [
                    FromItem(name.name, self.ctes[name.name]) if is_cte else self.table(name)
                ]
            case "RangeTableSample":
                self.check([node["args"], node.get("repeatable")])
                return self._from(node["relation"], earlier)
            case "RangeSubselect":
                level = self._seeing(earlier) if node.get("lateral") else self
                sources = [FromItem(None, level._select(node["subquery"]["SelectStmt"]))]
            case "JoinExpr":
                sources = self._join(node, earlier)
            case _:  # functions, XMLTABLE and JSON_TABLE, which are always lateral
                self._seeing(earlier).check(node)
                declared = [each["ColumnDef"]["colname"] for each in node.get("coldeflist", ())]
                sources = [FromItem(None, [*map(VisibleColumn, declared)] or [UNKNOWN])]
        if alias := node.get("alias"):
            columns = _renamed(Namespace(sources).columns, alias.get("colnames", ()))
            return [FromItem(alias["aliasname"], columns)]
        return sources

    def _join(self, node: Node, earlier: list[FromItem]) -> list[FromItem]:
        left = self._from(node["larg"], earlier)
        right = self._from(node["rarg"], earlier + left)
        self._seeing(left + right).check(node.get("quals"))
        ours, theirs = Namespace(left).columns, Namespace(right).columns
        names = [each["String"]["sval"] for each in node.get("usingClause", ())]
        merged = [VisibleColumn(name) for name in names]
        for name in names:
            has([*ours, *theirs], name)
        if node.get("isNatural"):
            for one, other in ((ours, theirs), (theirs, ours)):
                across = {each.name for each in other}
                if found := [each for each in hidden(one) if across & {each.name, None}]:
                    raise HiddenColumnReached("natural", "NATURAL JOIN", found)
            merged = [UNKNOWN] * (UNKNOWN in [*ours, *theirs])
            merged += [each for each in ours if each.name and each in theirs]
        rest = [each for each in [*ours, *theirs] if each == UNKNOWN or each not in merged]
        sources = [replace(each, joined=True) for each in left + right if each.name]
        if alias := node.get("join_using_alias"):
            sources.append(FromItem(alias["aliasname"], merged, joined=True))
        return [*sources, FromItem(None, merged + rest)]


def _renamed(columns: Columns, aliases: Sequence[Node]) -> Columns:
    names = [each["String"]["sval"] for each in aliases]
    if UNKNOWN in columns[: len(names)] or len(names) > len(columns):
        if found := hidden(columns):
            raise HiddenColumnReached("aliases", "a list of column aliases", found)
        return [*map(VisibleColumn, names), UNKNOWN]
    renamed = [each._replace(name=name) for each, name in zip(columns, names, strict=False)]
    return [*renamed, *columns[len(names) :]]


def _bare_name(node: Node) -> str | None:
    match node:
        case {"ColumnRef": {"fields": [{"String": {"sval": str(name)}}]}}:
            return name
    return None


def _output_name(node: Node) -> str | None:
    """What PostgreSQL calls a column that has no alias, where that is simple to say."""
    match node:
        case {"A_Const": _} | {"A_Expr": {"kind": "AEXPR_OP"}}:
            return "?column?"
    while "TypeCast" in node:
        node = node["TypeCast"]["arg"]
    words = node.get("ColumnRef", {}).get("fields") or node.get("FuncCall", {}).get("funcname")
    return words[-1].get("String", {}).get("sval") if words else None
