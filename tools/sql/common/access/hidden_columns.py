"""Follows each name in a query to the tables that it can mean, and refuses hidden columns.

A column name is looked up from its own SELECT outwards. It is refused as soon as it could mean a
hidden column, and accepted only once it certainly means another one. So where the engines'
rules differ, or are unclear, the result is a needless refusal and never a leak.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from tools.sql.common.catalog import Catalog, Path, name_key
from tools.sql.common.guard.grammar import Grammar
from tools.sql.common.guard.read_only import Parsed
from tools.sql.errors import UNDEFINED_COLUMN, QueryFailed, Refused
from tools.sql.schema.terms import nearest


@dataclass(frozen=True)
class FromItem:
    """An item of a FROM clause."""

    alias: str = ""
    columns: tuple[str, ...] = ()  # those that it certainly has, without the hidden ones
    hidden: frozenset[str] = frozenset()  # as name keys
    invisible: frozenset[str] = frozenset()  # those of `columns` that `*` leaves out
    path: Path = ()  # of a table or view, all of whose columns are known

    def hides(self, name: str) -> bool:
        # MySQL's _rowid stands for the primary key; Trino's $path can show a partition's value.
        key = name_key(name)
        return bool(self.hidden) and (key in self.hidden or key == "_rowid" or key[:1] == "$")

    def has(self, name: str) -> bool:
        return any(name.lower() == column.lower() for column in self.columns)


@dataclass(frozen=True)
class _Scope:
    sources: Sequence[FromItem]
    outer: "_Scope | None"
    certain: bool = True  # whether the server is sure to look at all of these sources


@dataclass(frozen=True)
class _Context:
    scope: _Scope | None = None
    ctes: Mapping[str, tuple[str, ...] | None] = field(
        default_factory=dict
    )  # None: not yet defined

    def within(self, sources: Sequence[FromItem], certain: bool = True) -> "_Context":
        return replace(self, scope=_Scope(tuple(sources), self.scope, certain))


def column_hint(name: str, columns: Iterable[str], grammar: Grammar) -> str:
    allowed = list(dict.fromkeys(columns))
    if near := [grammar.label(each) for _, each in nearest(name, allowed, 3)]:
        return f"The nearest columns are: {', '.join(near)}."
    return _readable(allowed, grammar)


def _readable(columns: Iterable[str], grammar: Grammar) -> str:
    return f"The columns that may be read are: {', '.join(map(grammar.label, columns))}."


class References:
    """Checks one query's names. `open_table` describes a table by its name, or refuses it."""

    def __init__(
        self, grammar: Grammar, catalog: Catalog, open_table: Callable[[Path], FromItem]
    ) -> None:
        self._grammar, self._catalog, self._open_table = grammar, catalog, open_table
        self._tables: list[FromItem] = []
        # Stands for every table of the query, where it is unclear which of them a name can reach.
        self._anywhere = _Scope(self._tables, None, certain=False)
        self._columns: list[tuple[Path, _Scope | None]] = []
        self._stars: list[tuple[str, _Scope | None]] = []
        self._understood: set[int | None] = set()  # the positions of names whose role is known

    def check(self, parsed: Parsed, *, stored: bool = False) -> None:
        """`stored` is for the definition of a view or function, which the server has accepted."""
        self._check_cte_names(parsed)
        self._query(parsed.tree, _Context())
        if not stored:
            self._check_double_quotes(parsed)
        if not any(table.hidden for table in self._tables):
            return
        for qualifier, scope in self._stars:
            self._check_star(qualifier, scope)
        aliases = {node.alias.lower() for node in parsed.tree.find_all(exp.Alias)}
        for parts, scope in self._columns:
            name = parts[-1]
            known = stored or name.lower() in aliases or name.lower() in self._grammar.bare_words
            if not (self._check_column(parts, scope) or known):
                # The server might know another spelling of a hidden column.
                columns = [column for table in self._tables for column in table.columns]
                raise QueryFailed(
                    f"The column {'.'.join(parts)} does not exist.",
                    hint=column_hint(name, columns, self._grammar),
                    code=UNDEFINED_COLUMN,
                )
        self._check_other_tokens(parsed)

    # Walking the tree

    def _query(self, node: exp.Expr, context: _Context) -> tuple[str, ...]:
        """The names that the query's result is certain to have."""
        if with_ := node.args.get("with_"):
            context = self._with(with_, context)
        if isinstance(node, exp.Select):
            return self._select(node, context)
        if isinstance(node, exp.Values):
            self._rest(node, context, "alias")
            return ()
        if not isinstance(node, exp.SetOperation | exp.Subquery):
            raise Refused("a subquery cannot be checked", "Write it as a plain SELECT.")
        first = len(self._tables)
        names = self._query(node.this, context)
        if isinstance(node, exp.SetOperation):
            self._query(node.expression, context)
        if node.args.get("joins") and not isinstance(
            node.parent, exp.From | exp.Join | exp.Subquery
        ):
            raise Refused("a join cannot be checked", "Write it without the parentheses.")
        # MySQL can move an ORDER BY into the parentheses before it, where it sees their tables.
        after = context.within(self._tables[first:], certain=False)
        after = after.within([FromItem(columns=names)], certain=False)
        self._order(node, names, after)
        self._rest(node, after, "this", "expression", "with_", "alias", "order", "joins")
        return names

    def _with(self, with_: exp.With, context: _Context) -> _Context:
        ctes = dict(context.ctes)
        recursive = with_.args.get("recursive")
        if recursive:
            ctes |= {self._cte_key(cte.alias): None for cte in with_.expressions}
        for cte in with_.expressions:
            key, listed = self._cte_key(cte.alias), self._alias(cte)[1]
            if recursive:
                ctes[key] = listed or _first_names(cte.this)
            # A CTE's outer names may be looked up from where it is used, so anywhere.
            names = self._query(cte.this, _Context(self._anywhere, dict(ctes)))
            ctes[key] = listed or names
        return replace(context, ctes=ctes)

    def _select(self, node: exp.Select, context: _Context) -> tuple[str, ...]:
        sources: list[FromItem] = []
        if from_ := node.args.get("from_"):
            self._from_item(from_.this, sources, context)
        self._joins(node, sources, context)
        inside = context.within(sources)
        names: list[str] = []
        for target in node.expressions:
            self._expression(target, inside)
            if isinstance(target, exp.Star):
                names += _starred(sources)
            elif isinstance(target, exp.Column) and target.is_star:
                names += _starred(each for each in sources if self._same(each.alias, target.table))
            elif isinstance(target, exp.Alias | exp.Column):
                names.append(target.alias_or_name)
        self._order(node, names, inside)
        # In MySQL, HAVING skips a column that is not selected, and looks in the outer query.
        if having := node.args.get("having"):
            self._expression(having, context.within(sources, certain=False))
        for key in ("limit", "offset"):
            if limit := node.args.get(key):
                self._expression(limit, context.within(sources, certain=False))
        done = ("with_", "from_", "joins", "expressions", "order", "having", "limit", "offset")
        self._rest(node, inside, *done)
        return tuple(names)

    def _order(self, node: exp.Expr, names: Sequence[str], context: _Context) -> None:
        if not (order := node.args.get("order")):
            return
        output = FromItem(columns=tuple(names))
        for ordered in order.expressions:
            key = ordered.this
            if isinstance(key, exp.Column) and not key.table and output.has(key.name):
                self._understand(key.this)  # A bare name means the result's column.
            else:
                self._expression(ordered, context)

    def _joins(
        self, node: exp.Expr, sources: list[FromItem], context: _Context, first: int = 0
    ) -> None:
        for join in node.args.get("joins") or ():
            self._from_item(join.this, sources, context)
            joined = sources[first:]
            for name in join.args.get("using") or ():
                self._understand(*name.find_all(exp.Identifier))
                for source in joined:
                    if source.hides(name.name):
                        raise self._hidden(name.name, source)
            if join.method:
                self._check_natural_join(joined)
            # ON sees only the tables of its own join, and a comma can leave some out.
            self._rest(join, context.within(sources, certain=False), "this", "using")

    def _from_item(self, node: exp.Expr, sources: list[FromItem], context: _Context) -> None:
        first = len(sources)
        lateral = context.within(sources, certain=False)
        alias, listed = self._alias(node)
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            source = self._table(node, context)
            if listed and source.hidden:
                raise Refused("a table with hidden columns cannot be given a list of column names")
            source = FromItem(columns=listed) if listed else source
            sources.append(replace(source, alias=alias or node.name))
            if source.path or source.hidden:
                self._tables.append(sources[-1])
            self._rest(
                node, context.within(sources, False), "this", "db", "catalog", "alias", "joins"
            )
        elif isinstance(node, exp.Subquery) and _is_join(node):
            self._from_item(node.this, sources, context)
            if alias:
                if any(source.hidden for source in sources[first:]):
                    raise Refused("a join of tables with hidden columns cannot be given an alias")
                sources[first:] = [FromItem(alias, listed or tuple(_starred(sources[first:])))]
            self._rest(node, context.within(sources, False), "this", "alias", "joins")
        elif isinstance(node, exp.Subquery | exp.Values):
            names = self._query(node, context)
            sources.append(FromItem(alias, listed or names))
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
            names = self._query(node.this, lateral)
            inner_alias, inner_listed = self._alias(node.this)
            sources.append(FromItem(alias or inner_alias, listed or inner_listed or names))
            self._rest(node, lateral, "this", "alias", "joins")
        elif isinstance(node, exp.Unnest) or isinstance(node.this, exp.JSONTable):
            defined = [each.this for each in node.find_all(exp.JSONColumnDef) if each.this]
            if isinstance(position := node.args.get("offset"), exp.Identifier):
                listed += (position.name,)  # WITH ORDINALITY
            self._rest(node, lateral, "alias", "joins")
            # A JSON_TABLE in the arguments would add columns that this one does not have.
            own = defined if len(list(node.find_all(exp.JSONTable))) == 1 else []
            self._understand(*own)
            sources.append(FromItem(alias, listed or tuple(each.name for each in own)))
        else:
            raise Refused("table functions are not allowed", "Select from tables and views.")
        self._joins(node, sources, context, first)

    def _table(self, node: exp.Table, context: _Context) -> FromItem:
        if not all(isinstance(part, exp.Identifier) for part in node.parts):
            raise Refused("a table's name cannot be checked")
        self._understand(*node.parts)
        path = tuple(part.name for part in node.parts)
        if len(path) == 1:
            key = self._cte_key(node.name)
            # MySQL and MariaDB differ on whether a CTE's name has case, and on forward references.
            for other in context.ctes:
                if other != key and name_key(other) == name_key(key):
                    raise Refused(
                        f"{node.name} and the CTE {other} differ only in case",
                        "Spell a CTE's name the same way each time, and unlike any table's.",
                    )
            if key in context.ctes:
                if (columns := context.ctes[key]) is None:
                    raise Refused(f"the CTE {node.name} is used before it is defined")
                return FromItem(columns=columns)
            if key.lower() == "dual" and not node.this.quoted and self._grammar.name_parts == 2:
                return FromItem()
        return self._open_table(path)

    def _rest(self, node: exp.Expr, context: _Context, *done: str) -> None:
        """Walks every part of the node but those that are done, so that none is overlooked."""
        for child in node.iter_expressions():
            if child.arg_key not in done:
                self._expression(child, context)

    def _expression(self, root: exp.Expr, context: _Context) -> None:
        pending = [root]  # not recursive, because a long chain of ORs is a deep tree
        while pending:
            node = pending.pop()
            if isinstance(node, exp.Query):
                self._query(node, context)
            elif isinstance(node, exp.Table | exp.Join | exp.Lateral | exp.From | exp.With):
                raise Refused("a table stands where it cannot be checked")
            elif isinstance(node, exp.Column):
                self._column(node, context)
            elif isinstance(node, exp.Star):
                if isinstance(node.parent, exp.Select):
                    self._stars.append(("", context.scope))
                elif not _is_count(node.parent):  # Trino's `(t).*` can reach an outer table.
                    self._stars.append(("", self._anywhere))
            else:
                pending += node.iter_expressions()

    def _column(self, node: exp.Column, context: _Context) -> None:
        if not all(isinstance(part, exp.Identifier | exp.Star) for part in node.iter_expressions()):
            raise Refused("a column's name cannot be checked", "Quote it as a name.")
        self._understand(*node.parts)
        parts = tuple(part.name for part in node.parts)
        if not node.is_star:
            self._columns.append((parts, context.scope))
            return
        self._stars.append((node.table, context.scope))
        if self._grammar.row_fields:  # `address.*` can be the fields of a column
            self._columns += [((*parts[:-1], "*"), context.scope)]

    def _alias(self, node: exp.Expr) -> tuple[str, tuple[str, ...]]:
        if not (alias := node.args.get("alias")):
            return "", ()
        self._understand(*alias.iter_expressions())
        return alias.name, tuple(column.name for column in alias.args.get("columns") or ())

    def _understand(self, *names: exp.Expr) -> None:
        self._understood.update(name.meta.get("start") for name in names)

    def _cte_key(self, name: str) -> str:
        return name.lower() if self._catalog.ignore_case else name

    def _same(self, one: str, other: str) -> bool:
        return self._cte_key(one) == self._cte_key(other)

    # Checking what was found

    def _check_cte_names(self, parsed: Parsed) -> None:
        """Where one WITH is within another, MySQL can lose a CTE and read a table of its name."""
        if len(list(parsed.tree.find_all(exp.With))) < 2:
            return
        seen = set()
        for cte in parsed.tree.find_all(exp.CTE):
            if name_key(cte.alias) in seen or self._catalog.has_table(cte.alias):
                raise Refused(
                    "in a query with more than one WITH, each CTE needs a name of its own",
                    f"Rename the CTE {cte.alias}.",
                )
            seen.add(name_key(cte.alias))

    def _check_column(self, parts: Path, scope: _Scope | None) -> bool:
        """Whether any source has such a column."""
        ends = range(1, len(parts) + 1) if self._grammar.row_fields else [len(parts)]
        found = [self._look_up(parts[:end], scope) for end in ends]
        return any(found) or parts[-1] == "*"

    def _look_up(self, parts: Path, scope: _Scope | None) -> bool:
        *qualifiers, name = parts
        found = False
        while scope:
            sources = _named(scope.sources, qualifiers[-1] if qualifiers else "")
            for source in sources:
                if source.hides(name):
                    raise self._hidden(name, source)
            for source in sources:
                if source.has(name):
                    found = True
                    if scope.certain and self._is_named(source, qualifiers):
                        return True
            scope = scope.outer
        return found

    def _is_named(self, source: FromItem, qualifiers: Sequence[str]) -> bool:
        if len(qualifiers) > 1 and source.path[-len(qualifiers) :] != tuple(qualifiers):
            return False
        return not qualifiers or self._same(source.alias, qualifiers[-1])

    def _check_star(self, qualifier: str, scope: _Scope | None) -> None:
        while scope:
            sources = _named(scope.sources, qualifier)
            for source in sources:
                if source.hidden:
                    raise Refused(
                        f"* would read columns of {source.alias} that may not be read here",
                        _readable(source.columns, self._grammar),
                    )
            # `db.t.*` can pass over an inner alias t, so only a bare star stops here.
            if not qualifier:
                return
            scope = scope.outer

    def _check_natural_join(self, sources: Sequence[FromItem]) -> None:
        for source in sources:
            for other in sources:
                names = other.hidden | {name_key(column) for column in other.columns}
                if (
                    other is not source
                    and source.hidden
                    and (source.hidden & names or not other.path)
                ):
                    raise Refused(
                        "a NATURAL JOIN could compare columns that may not be read here",
                        "Join with ON or USING.",
                    )

    def _check_other_tokens(self, parsed: Parsed) -> None:
        """Refuses a hidden column's name wherever the server might see a column and we do not."""
        text = parsed.text
        for index, token in enumerate(text.tokens):
            before = text.keyword_at(index - 1)
            harmless = (
                token.kind not in ("word", "quoted")
                or token.start in self._understood
                or before == "as"
                or (token.kind == "word" and text.keyword_at(index + 1) == "(")
                or (before == "(" and text.keyword_at(index - 2) == "extract")
            )
            for table in () if harmless else self._tables:
                if table.hides(token.name):
                    raise self._hidden(token.name, table)

    def _check_double_quotes(self, parsed: Parsed) -> None:
        """MySQL reads "name" as text, so it would silently return that word in every row."""
        text = parsed.text
        for index, token in enumerate(text.tokens):
            before = text.keyword_at(index - 1)
            if token.kind != "string" or token.text[0] != '"' or before == "as":
                continue
            aliases = tuple(node.alias for node in parsed.tree.find_all(exp.Alias))
            if any(each.has(token.name) for each in [*self._tables, FromItem(columns=aliases)]):
                raise Refused(
                    f"{token.text} is ambiguous: in double quotes it is text, not a name",
                    "Put a name in `backticks`, and text in 'single quotes'.",
                )

    def _hidden(self, name: str, source: FromItem) -> Refused:
        return Refused(
            f"the column {name} of {source.alias} may not be read here",
            _readable(source.columns, self._grammar),
        )


def _named(sources: Iterable[FromItem], qualifier: str) -> list[FromItem]:
    return [
        each for each in sources if not qualifier or name_key(each.alias) == name_key(qualifier)
    ]


def _starred(sources: Iterable[FromItem]) -> list[str]:
    return [name for each in sources for name in each.columns if name not in each.invisible]


def _is_count(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == "count"


def _is_join(node: exp.Subquery) -> bool:
    """Whether the parentheses hold tables, as opposed to a query."""
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.args.get("joins") or inner.alias) or _is_join(inner)
    return not isinstance(inner, exp.Query)


def _first_names(query: exp.Expr) -> tuple[str, ...]:
    """The column names of a recursive CTE, as far as they are known before it is walked."""
    targets = query.selects if isinstance(query, exp.Query) else []
    named = [each for each in targets if isinstance(each, exp.Alias | exp.Column)]
    return tuple(each.alias_or_name for each in named if not each.is_star)
