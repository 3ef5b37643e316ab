"""Lets a query through only if all that it can run is known to be harmless.

Types are not inferred, so every function that a call could mean must pass. The database's own
views and functions pass by what their definitions do, whatever they are labelled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tools.sql.errors import QueryFailed, Refused
from tools.sql.postgres.access.check import AccessCheck
from tools.sql.postgres.access.row_security import TableRead
from tools.sql.postgres.catalog.cache import Snapshot, SnapshotCache
from tools.sql.postgres.catalog.objects import Function, Operator, Relation
from tools.sql.postgres.guard import allowlist
from tools.sql.postgres.parsing.parser import Node, Statement, parse_function, parse_one
from tools.sql.postgres.parsing.references import FunctionCall, Name, References, references

_MAX_DEPTH = 60
_OTHER_WAY = "Use the tables and ordinary SQL functions instead."


@dataclass(frozen=True)
class CheckedQuery:
    """A statement that the guard has passed, with the tables that it reads."""

    statement: Statement
    sources: tuple[str, ...]
    reads: tuple[TableRead, ...]  # also the tables beneath views and functions


async def check_query(sql: str, catalog: SnapshotCache) -> CheckedQuery:
    statement = parse_one(sql)
    named = references([statement.tree])
    if catalog.narrows:
        # Never from the cache: a hidden column may have just been added or renamed.
        vetting = _Vetting(await catalog.snapshot(max_age=0))
        await vetting.run(statement, named)
        return vetting.passed(statement)
    cached = await catalog.snapshot()
    vetting = _Vetting(cached)
    try:
        await vetting.run(statement, named)
    except Refused:
        if (fresh := await catalog.snapshot(max_age=0)) is cached:
            raise
    else:
        # The cache is trusted for known tables and built-ins only.
        fresh = cached if vetting.plain else await catalog.snapshot(max_age=0)
    if fresh is not cached:
        vetting = _Vetting(fresh)
        await vetting.run(statement, named)
    return vetting.passed(statement)


@dataclass(frozen=True)
class _Place:
    """Where in the query, or beneath it, some SQL stands."""

    within: tuple[str, ...] = ()  # the views and functions on the way here
    stored: bool = False  # written by the database's owner, not by the model
    in_view: bool = False  # the view is the source, not its tables
    any_schema: bool = False  # a function has set its own search path
    vouched: bool = False  # beneath a view that the profile lists by name
    entry: str | None = None  # the view or function in the query itself that leads here
    view: int = 0  # the oid of the view whose definition this is
    definer: int = 0  # the oid of the innermost SECURITY DEFINER function on the way here
    materialized: bool = False  # beneath a materialized view, so it does not run now

    @property
    def reader(self) -> tuple[int, bool]:
        """What decides whose row security applies within a view or function that is used here."""
        return self.definer, self.materialized

    def inside(self, what: str) -> "_Place":
        if len(self.within) >= _MAX_DEPTH:
            raise self.refusal("its definitions are nested too deeply to check")
        return replace(self, within=(*self.within, what), stored=True)

    def refusal(self, reason: str, hint: str = _OTHER_WAY) -> Refused:
        return Refused(f"in {self.within[0]}, {reason}" if self.within else reason, hint)


class _Vetting:
    def __init__(self, snapshot: Snapshot) -> None:
        self._sources: list[str] = []
        self._reads: list[TableRead] = []
        self.plain = True
        self._snapshot = snapshot
        self._objects = snapshot.objects
        self._seen: set[tuple[object, ...]] = set()
        self._named_types: set[str] = set()
        self._read_types: set[str] = set()
        self._operators: list[tuple[Operator, _Place]] = []

    async def run(self, statement: Statement, named: References) -> None:
        self._hold(
            _Place(),
            lambda access_check: access_check.check([statement.tree], named, statement.sql),
        )
        await self._references(named, _Place())
        # A type's casts and constraints can name more types.
        done = -1
        while done != len(self._seen):
            done = len(self._seen)
            await self._types()

    def passed(self, statement: Statement) -> CheckedQuery:
        sources, reads = dict.fromkeys(self._sources), dict.fromkeys(self._reads)
        return CheckedQuery(statement, tuple(sources), tuple(reads))

    def _hold(self, place: _Place, check: Callable[[AccessCheck], None]) -> None:
        """Applies the profile's rules, where they apply."""
        if not (rules := self._snapshot.rules) or place.vouched:
            return
        if not (denied := rules.for_stored if place.stored else rules.for_query):
            return
        try:
            check(AccessCheck(self._snapshot, rules, denied, place.any_schema))
        except Refused:
            if place.stored:  # the reason would name what the query did not
                raise place.refusal("something is used that may not be read here") from None
            raise

    def _first_time(self, *key: object) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    async def _references(self, named: References, place: _Place) -> None:
        self._named_types |= {each.name for each in named.types}
        for _, name in named.relations:
            await self._relation(name, place)
        for call in dict.fromkeys(named.calls):
            await self._call(call, place)
        for alias, field in dict.fromkeys(named.fields):
            if scalar := named.may_take_scalar(alias, field):
                self._named_types.add(field)  # x.t is also a cast to t
            for function in self._objects.functions.find(Name(None, field), place.any_schema):
                if function.takes(1) and (function.takes_row or scalar):
                    await self._function(function, place, (None,))
        for name in named.operators:
            found = self._objects.operators.find(name, place.any_schema)
            self._operators += [(operator, place) for operator in found]
        for name in named.samplers:
            handlers = self._objects.functions.find(name, place.any_schema)
            if name.name not in allowlist.SAMPLERS or not all(
                each.built_in or each.extension == f"tsm_{name.name}" for each in handlers
            ):
                raise place.refusal(f"TABLESAMPLE {name.name} is not known to be safe")

    async def _relation(self, name: Name, place: _Place) -> None:
        found = self._objects.relations.meant(name, place.any_schema)
        if not found:
            self.plain = False  # the database will say that there is none
            _check_catalog(name, place)
        for relation in found:
            _check_catalog(Name(relation.schema, relation.name), place)
            self._read_types.add(relation.name)
            if not place.in_view:
                self._sources.append(self._source(relation))
            if relation.kind in ("r", "p") and not place.materialized:
                self._reads.append(self._read(relation, place))
            if relation.kind in ("v", "m") and relation.schema not in allowlist.CATALOGS:
                await self._view(relation, place)

    async def _view(self, view: Relation, place: _Place) -> None:
        rules = self._snapshot.rules
        vouched = place.vouched or not (rules and rules.for_stored) or view.oid in rules.named
        # A materialized view runs nothing, but may have stored what the rules hide.
        if view.kind == "m" and vouched:
            return
        if self._first_time("view", view.oid, place.any_schema, vouched, *place.reader):
            self.plain = False
            inner = replace(
                place.inside(f"the view {view.name}"),
                in_view=True,
                vouched=vouched,
                entry=place.entry or self._source(view),
                view=view.oid,
                materialized=place.materialized or view.kind == "m",
            )
            await self._sql(await self._snapshot.view_definition(view.oid), inner)

    def _read(self, table: Relation, place: _Place) -> TableRead:
        shown_as = self._source(table)
        if place.entry and shown_as not in self._snapshot.schema.by_source:
            shown_as = place.entry
        return TableRead(table.schema, table.name, shown_as, place.view, place.definer)

    def _source(self, relation: Relation) -> str:
        visible = self._objects.is_visible(relation.schema, relation.name)
        return relation.name if visible else f"{relation.schema}.{relation.name}"

    async def _call(self, call: FunctionCall, place: _Place) -> None:
        found = self._objects.functions.find(call.function, place.any_schema)
        candidates = [each for each in found if each.takes(len(call.arguments))]
        self.plain &= bool(candidates)
        self._named_types.add(call.function.name)  # t(x) is also a cast to t
        if call.function.name.startswith("pg_input_") and call.arguments:
            # These convert to a type that is given as text.
            given = (call.arguments[-1] or "").lower()
            known = self._objects.domain_checks
            self._named_types.update(each for each in known if not given or each.lower() in given)
        for function in candidates:
            await self._function(function, place, call.arguments)

    async def _function(
        self, function: Function, place: _Place, arguments: tuple[str | None, ...] = ()
    ) -> None:
        if function.returns:
            self._read_types.add(function.returns)
        self._hold(place, lambda access_check: access_check.check_function(function))
        if _is_known_safe(function):
            return
        self.plain = False
        if function.built_in and function.name == "current_setting":
            _check_setting(arguments[0] if arguments else None, place)
        elif _runs_its_arguments(function):
            queries = arguments[:1] if function.built_in else arguments
            for query in queries or (None,):
                if query is None:
                    raise place.refusal(f"{function.name}() needs its query as a plain string")
                inner = replace(place.inside(function.name), stored=place.stored, view=0)
                await self._sql(query, inner)
        elif function.built_in:
            raise place.refusal(f"{function.name}() is not known to be safe")
        elif function.steps is not None:
            for oid in function.steps:
                await self._support(oid, place.inside(f"the aggregate {function.name}()"))
        elif function.language in ("sql", "plpgsql"):
            await self._body(function, place)
        elif not self._renames_safe_built_in(function):
            raise place.refusal(f"{function.name}() is not known to be safe")

    def _renames_safe_built_in(self, function: Function) -> bool:
        # The constructors of the database's own range types are of this kind.
        return function.symbol is not None and any(
            each.symbol == function.symbol and each.built_in and _is_known_safe(each)
            for each in self._objects.functions_by_oid.values()
        )

    async def _body(self, function: Function, place: _Place) -> None:
        how = (place.any_schema, place.in_view, place.vouched, *place.reader)
        if not self._first_time("function", function.oid, *how):
            return
        place = replace(
            place.inside(f"the function {function.name}()"),
            entry=place.entry or f"{function.name}()",
            view=0,
            definer=function.oid if function.security_definer else place.definer,
        )
        for setting in (each.partition("=")[0].lower() for each in function.settings):
            if setting not in allowlist.FUNCTION_SETTINGS and not setting.startswith("enable_"):
                raise place.refusal(f"the setting {setting} is changed")
            if setting == "search_path":
                place = replace(place, any_schema=True)
        definition = await self._snapshot.function_definition(function.oid)
        try:
            trees = parse_function(definition)
        except QueryFailed as error:
            raise _unreadable(error, place) from None
        await self._trees(trees, place)

    async def _sql(self, sql: str, place: _Place) -> None:
        try:
            tree = parse_one(sql).tree
        except QueryFailed as error:
            raise _unreadable(error, place) from None
        await self._trees([tree], place)

    async def _trees(self, trees: Sequence[Node], place: _Place) -> None:
        try:
            named = references(trees)
        except Refused as error:
            raise _unreadable(error, place) from None
        self._hold(place, lambda access_check: access_check.check(trees, named))
        await self._references(named, place)

    async def _support(self, oid: int, place: _Place) -> None:
        """Checks a function that implements an operator, a cast or an aggregate."""
        function = self._objects.functions_by_oid[oid]
        # How an extension's type compares and converts: only a superuser can install such code.
        compiled = function.language == "c" and function.extension and function.immutable
        how = (place.any_schema, place.vouched, *place.reader)
        if not compiled and self._first_time("support", oid, *how):
            await self._function(function, place)

    async def _types(self) -> None:
        named = self._objects.with_parts(self._named_types)
        in_play = named | self._objects.with_parts(self._read_types)
        for name in sorted(named & self._objects.domain_checks.keys()):
            if self._first_time("domain", name):
                for check in self._objects.domain_checks[name]:
                    await self._sql(f"SELECT {check}", _Place().inside(f"the domain {name}"))
        for cast in self._objects.casts:
            if in_play.issuperset(cast.own_types) and (cast.unwritten or cast.target in named):
                what = f"the cast from {cast.source} to {cast.target}"
                await self._support(cast.function, _Place().inside(what))
        for operator, place in list(self._operators):
            # An unsafe = operator of one type must not block queries that do not use the type.
            apart = operator.own_types and in_play.isdisjoint(operator.own_types)
            if not (apart and operator.overloads_built_in):
                await self._support(
                    operator.function, place.inside(f"the operator {operator.name}")
                )


def _is_known_safe(function: Function) -> bool:
    if function.built_in:
        return function.immutable or function.name in allowlist.FUNCTIONS
    return (
        function.extension in allowlist.EXTENSIONS
        or (function.extension in allowlist.IMMUTABLE_EXTENSIONS and function.immutable)
        or function.name in allowlist.EXTENSION_FUNCTIONS.get(function.extension, ())
    )


def _runs_its_arguments(function: Function) -> bool:
    runners = allowlist.QUERY_RUNNERS.get(function.extension, ())
    return function.name in runners and bool(function.built_in or function.extension)


def _check_catalog(relation: Name, place: _Place) -> None:
    schema = relation.schema or ""
    is_system = schema.startswith("pg_") or schema in allowlist.CATALOGS
    if is_system and relation.name not in allowlist.CATALOGS.get(schema, ()):
        raise place.refusal(
            f"{schema}.{relation.name} is not among the catalogs that may be read",
            "For structure, use information_schema.tables and information_schema.columns.",
        )


def _check_setting(name: str | None, place: _Place) -> None:
    # A view or function may read the application's own settings, such as app.tenant.
    if not (name and (name.lower() in allowlist.SETTINGS or (place.stored and "." in name))):
        raise place.refusal("current_setting() may not read that setting")


def _unreadable(error: QueryFailed, place: _Place) -> Refused:
    return place.refusal(error.reason if isinstance(error, Refused) else error.message)
