"""Decides whether a profile may run a query, reading through views and stored functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from config.access import Rights
from tools.sql.common.access.hidden_columns import FromItem, References
from tools.sql.common.access.rules import Rules
from tools.sql.common.catalog import Catalog, Function, Path, Relation, name_key
from tools.sql.common.guard.grammar import Grammar
from tools.sql.common.guard.read_only import Parsed, parse
from tools.sql.errors import UNDEFINED_TABLE, QueryFailed, Refused
from tools.sql.schema.terms import nearest
from tools.sql.source import ValidQuery

_MAX_DEPTH = 20  # of views and functions within each other

Stored = Relation | Function


@dataclass
class _Definition:
    """What a view or function does, including all that it reaches."""

    parsed: Parsed | None = None
    reads: set[Relation] = field(default_factory=set)
    calls: set[Function] = field(default_factory=set)
    unsafe: str | None = None  # why it may never run
    incomplete: bool = False  # the account cannot see all that it rests on


class Policy:
    """One profile's rights over one version of a catalog. Its methods use only the CPU."""

    def __init__(self, catalog: Catalog, rights: Rights, grammar: Grammar) -> None:
        self.catalog, self.rights, self.grammar = catalog, rights, grammar
        self._rules = Rules(rights, catalog)
        self._definitions: dict[Stored, _Definition] = {}
        self._within_rules: dict[Stored, bool] = {}

    def check(self, sql: str) -> ValidQuery:
        parsed = parse(sql, self.grammar)
        read: list[Relation] = []

        def open_table(path: Path) -> FromItem:
            if self._is_structure_table(path) and not self._rules.narrow:
                return FromItem()
            relation = self._relation_for_query(path)
            read.append(relation)
            return self._source([relation])

        try:
            for function in self._functions(parsed, self.catalog.home):
                self._check_function(function)
            self._references(open_table).check(parsed)
        except RecursionError:
            raise Refused("the query is nested too deeply to be checked") from None
        names = (each.name if self.catalog.is_home(each) else str(each) for each in read)
        return ValidQuery(parsed.text.sql, tuple(dict.fromkeys(names)))

    @cached_property
    def readable(self) -> tuple[Relation, ...]:
        permitted = filter(self._permits, self.catalog.relations)
        return tuple(each for each in permitted if not self._view_fault(each))

    @cached_property
    def concealed(self) -> frozenset[str]:
        """The keys of the names that only hidden tables and columns have."""
        hidden: set[str] = set()
        shown: set[str] = set()
        for relation in self.catalog.relations:
            if self._permits(relation):
                hidden |= self.hidden(relation)
                shown |= {name_key(relation.name), *map(name_key, self._source([relation]).columns)}
            else:
                hidden.add(name_key(relation.name))
        return frozenset(hidden - shown)

    def hidden(self, relation: Relation) -> frozenset[str]:
        """The keys of the relation's hidden columns."""
        names = set(self._rules.hidden.get(relation, ()))
        if relation.is_view and relation in self._rules.named:
            # A column that keeps the name of a hidden column that the view reads stays hidden.
            definition = self._definition(relation)
            own = {name_key(each.name) for each in relation.fields}
            for other, theirs in self._rules.hidden.items():
                if other in definition.reads or definition.incomplete:
                    names |= own & theirs
        return frozenset(names)

    def label(self, relation: Relation, *, full: bool = False) -> str:
        path, home = relation.path, self.catalog.home
        if self.catalog.is_home(relation) and not full:
            path = path[-1:]
        elif len(path) > 2 and path[:1] == home[:1]:
            path = path[1:]
        return ".".join(map(self.grammar.label, path))

    def problems(self) -> list[str]:
        faults = [self._view_fault(each) for each in self.catalog.relations if self._permits(each)]
        found = [f"{fault[0].upper()}{fault[1:]}." for fault in faults if fault]
        return [*self._rules.problems, *found, *self.catalog.problems]

    # A query's own tables and calls

    def _relation_for_query(self, path: Path) -> Relation:
        written = ".".join(path)
        if self._is_system(path, self.catalog.home):
            raise Refused(f"the system table {written} may not be read", self._table_hint(path))
        found = self._find(path, self.catalog.home)
        if not found:
            message = f"The table {written} does not exist."
            raise QueryFailed(message, hint=self._table_hint(path), code=UNDEFINED_TABLE)
        if not self._permits(found[0]):
            raise Refused(f"the table {written} may not be read here", self._table_hint(path))
        if fault := self._view_fault(found[0], detail=not self._rules.narrow):
            raise Refused(fault, "Query the tables instead.")
        return found[0]

    def _table_hint(self, path: Path) -> str:
        names = list({each.name for each in self.readable})
        near = [name for _, name in nearest(path[-1], names, 3)]
        if labels := [self.label(t) for name in near for t in self.readable if t.name == name]:
            return f"The nearest tables are: {', '.join(labels[:5])}."
        labels = [self.label(each) for each in self.readable[:20]]
        return f"Tables that may be read include: {', '.join(labels) or 'none'}."

    def _check_function(self, function: Function) -> None:
        definition, name = self._definition(function), ".".join(function.path)
        if definition.unsafe or definition.incomplete:
            detail = (
                f" ({definition.unsafe})" if definition.unsafe and not self._rules.narrow else ""
            )
            raise Refused(
                f"the stored function {name} is not known to be safe{detail}",
                "Use built-in functions.",
            )
        if not self._keeps_to_rules(function):
            raise Refused(f"the stored function {name} reads what may not be read here")

    def _functions(self, parsed: Parsed, home: Path | None) -> Iterator[Function]:
        """The stored functions that may be called. Any other unknown function is refused."""
        for call in parsed.calls:
            # A stored function takes the place of a built-in one that this server lacks.
            stored = self.catalog.find_functions(
                call.schema or (home[0] if home else ""), call.name
            )
            unsafe = not call.schema and name_key(call.name) in self.grammar.unsafe_functions
            if unsafe or not (call.built_in or stored):
                near = nearest(call.name, sorted(self.grammar.functions), 3)
                raise Refused(
                    f"the function {call.name} does not exist or is not allowed",
                    f"Similar functions: {', '.join(name for _, name in near)}."
                    if near and not unsafe
                    else None,
                )
            yield from stored

    # Names

    def _find(self, path: Path, home: Path | None) -> list[Relation]:
        """Without a `home`, every relation that the name could mean."""
        if home is None:
            return self.catalog.find(path)
        full = self._complete(path, home)
        return self.catalog.find(full) if len(full) == self.grammar.name_parts else []

    def _complete(self, path: Path, home: Path | None) -> Path:
        return (home or ())[: max(0, self.grammar.name_parts - len(path))] + path

    def _is_system(self, path: Path, home: Path | None) -> bool:
        full = self._complete(path, home)
        is_system = any(part.lower() in self.grammar.system_schemas for part in full[:-1])
        return is_system and not self._find(path, home)

    def _is_structure_table(self, path: Path) -> bool:
        *_, schema, name = "", *(part.lower() for part in path)
        return schema == "information_schema" and name in self.grammar.structure_tables

    def _source(self, relations: list[Relation]) -> FromItem:
        hidden = frozenset().union(*map(self.hidden, relations))
        if len(relations) != 1:
            return FromItem(hidden=hidden)
        fields = [each for each in relations[0].fields if name_key(each.name) not in hidden]
        return FromItem(
            columns=tuple(each.name for each in fields),
            hidden=hidden,
            invisible=frozenset(each.name for each in fields if each.invisible),
            path=relations[0].path,
        )

    def _references(self, open_table: Callable[[Path], FromItem]) -> References:
        return References(self.grammar, self.catalog, open_table)

    # Views and stored functions

    def _permits(self, relation: Relation) -> bool:
        if not self._rules.narrow:
            return True
        if relation not in self._rules.allowed or not self._source([relation]).columns:
            return False
        if not relation.is_view or relation in self._rules.named:
            return True
        # A view that cannot be checked is refused anyway, with the reason.
        return self._definition(relation).incomplete or self._keeps_to_rules(relation)

    def _view_fault(self, relation: Relation, detail: bool = True) -> str | None:
        if not relation.is_view:
            return None
        definition = self._definition(relation)
        if definition.unsafe:
            reason = f" ({definition.unsafe})" if detail else ""
            return f"the view {relation} is not known to be safe{reason}"
        if definition.incomplete and relation not in self._rules.named:
            return (
                f"the view {relation} cannot be checked, because DocMind's account cannot see its "
                "definition or all that it reads. Grant that (in MySQL, SHOW VIEW), or list the "
                "view by name in the profile's `tables`"
            )
        return None

    def _home_of(self, stored: Stored) -> Path | None:
        return stored.path[:-1] if self.catalog.views_use_own_schema else None

    def _definition(self, stored: Stored, within: tuple[Stored, ...] = ()) -> _Definition:
        if stored not in self._definitions:
            if stored in within or len(within) > _MAX_DEPTH:
                return _Definition(unsafe="it is nested too deeply")
            self._definitions[stored] = self._read_definition(stored, (*within, stored))
        return self._definitions[stored]

    def _read_definition(self, stored: Stored, within: tuple[Stored, ...]) -> _Definition:
        if stored.definition is None:
            if isinstance(stored, Function):
                return _Definition(unsafe="a function's body must be readable, and a single RETURN")
            return _Definition(incomplete=True)
        result, home = _Definition(), self._home_of(stored)

        def open_table(path: Path) -> FromItem:
            if self._is_structure_table(path):
                return FromItem()
            if self._is_system(path, home):
                raise Refused("it reads a system table")
            # Where a short name has several meanings, the view's own name is not one of them.
            found = [each for each in self._find(path, home) if each != stored]
            result.reads.update(found)
            result.incomplete |= not found
            return FromItem()

        try:
            result.parsed = parse(stored.definition, self.grammar)
            result.calls.update(self._functions(result.parsed, home))
            self._references(open_table).check(result.parsed, stored=True)
        except (QueryFailed, RecursionError) as error:
            reason = error.reason if isinstance(error, Refused) else "its SQL cannot be checked"
            return _Definition(unsafe=reason)
        inner: list[Stored] = [*result.calls, *(each for each in result.reads if each.is_view)]
        for each in inner:
            theirs = self._definition(each, within)
            result.reads |= theirs.reads
            result.unsafe = result.unsafe or theirs.unsafe
            result.incomplete |= theirs.incomplete
        return result

    def _keeps_to_rules(self, stored: Stored) -> bool:
        """Whether the definition reads only what a query of this profile could."""
        if self._rules.narrow and stored not in self._within_rules:
            self._within_rules[stored] = self._check_against_rules(stored)
        return self._within_rules.get(stored, True)

    def _check_against_rules(self, stored: Stored) -> bool:
        definition = self._definition(stored)
        if definition.unsafe or not definition.parsed:
            return False

        def open_table(path: Path) -> FromItem:
            found = [each for each in self._find(path, self._home_of(stored)) if each != stored]
            if not (found and all(map(self._permits, found))):
                raise Refused("it reads a table that may not be read here")
            return self._source(found)

        try:
            self._references(open_table).check(definition.parsed, stored=True)
        except QueryFailed:
            return False
        return all(map(self._keeps_to_rules, definition.calls))
