"""Everything that a name in a query can stand for, as the guard needs to know it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from tools.sql.postgres.parsing.references import Name

FIRST_USER_OID = 16384

# Each type, with each that it is made of. PostgreSQL 13 has no column rngmultitypid.
TYPE_PARTS = """(
    SELECT oid, typbasetype FROM pg_type UNION SELECT oid, typelem FROM pg_type
    UNION SELECT rngtypid, rngsubtype FROM pg_range
    UNION SELECT (to_jsonb(r) ->> 'rngmultitypid')::oid, rngtypid FROM pg_range r
    UNION SELECT reltype, atttypid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
) AS pair (whole, part)"""

# What Objects is made from.
OBJECTS_SQL = f"""
SELECT json_build_object(
'path', current_setting('docmind.path')::text[],
'relations', (SELECT json_agg(json_build_array(nspname, relname, c.oid::int8, relkind))
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relpersistence <> 't'),
'functions', (SELECT json_agg(json_build_array(
        nspname, proname, p.oid::int8, lanname, provolatile = 'i', coalesce(extname, ''),
        CASE WHEN lanname = 'internal' THEN prosrc END,
        pronargs - pronargdefaults, CASE WHEN provariadic = 0 THEN pronargs END,
        coalesce(t.typtype IN ('c', 'd', 'p') AND t.typname <> 'internal', false),
        coalesce(proconfig, '{{}}'),
        CASE WHEN prokind = 'a' THEN (
            SELECT array_remove(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn,
                aggdeserialfn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[]::int8[], 0::int8)
            FROM pg_aggregate WHERE aggfnoid = p.oid) END,
        (SELECT typname FROM pg_type WHERE oid = prorettype AND oid >= {FIRST_USER_OID}),
        prosecdef))
    FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    JOIN pg_language l ON l.oid = prolang
    LEFT JOIN pg_type t ON t.oid = proargtypes[0]
    LEFT JOIN pg_depend d ON classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
    LEFT JOIN pg_extension e ON e.oid = refobjid),
'operators', (SELECT json_agg(json_build_array(nspname, oprname, oprcode::oid::int8,
        ARRAY(SELECT typname FROM pg_type WHERE oid IN (oprleft, oprright)
            AND oid >= {FIRST_USER_OID} AND typtype <> 'd' AND oid NOT IN (SELECT casttarget
                FROM pg_cast WHERE castcontext = 'i' AND castsource < {FIRST_USER_OID})),
        EXISTS (SELECT FROM pg_operator WHERE oprname = o.oprname AND oid < {FIRST_USER_OID})))
    FROM pg_operator o JOIN pg_namespace n ON n.oid = oprnamespace
    WHERE o.oid >= {FIRST_USER_OID} AND oprcode::oid <> 0),
'casts', (SELECT json_agg(json_build_array(castfunc::int8, s.typname, t.typname,
        ARRAY(SELECT typname FROM pg_type WHERE oid IN (castsource, casttarget)
            AND oid >= {FIRST_USER_OID}),
        castcontext <> 'e' OR t.typname IN ('json', 'jsonb')))
    FROM pg_cast c JOIN pg_type s ON s.oid = castsource JOIN pg_type t ON t.oid = casttarget
    WHERE c.oid >= {FIRST_USER_OID} AND castfunc <> 0),
'parts', (SELECT json_agg(json_build_array(whole.typname, part.typname)) FROM {TYPE_PARTS}
    JOIN pg_type whole ON whole.oid = pair.whole JOIN pg_type part ON part.oid = pair.part
    WHERE part.oid >= {FIRST_USER_OID}),
'checks', (SELECT json_agg(json_build_array(typname, pg_get_expr(conbin, 0)))
    FROM pg_constraint JOIN pg_type t ON t.oid = contypid
    WHERE conbin IS NOT NULL AND t.oid >= {FIRST_USER_OID}))"""


@dataclass(frozen=True)
class Relation:
    """A table, view or similar object, as pg_class lists it."""

    schema: str
    name: str
    oid: int
    kind: str  # pg_class.relkind


@dataclass(frozen=True)
class Function:
    """A function or aggregate, with what the guard needs to judge it."""

    schema: str
    name: str
    oid: int
    language: str
    immutable: bool
    extension: str
    symbol: str | None  # the built-in code that a function in the language "internal" runs
    fewest_arguments: int
    most_arguments: int | None
    takes_row: bool
    settings: list[str]  # its SET clauses, as name=value
    steps: list[int] | None  # the functions that make up an aggregate
    returns: str | None
    security_definer: bool

    @property
    def built_in(self) -> bool:
        return self.oid < FIRST_USER_OID

    def takes(self, count: int) -> bool:
        most = count if self.most_arguments is None else self.most_arguments
        return self.fewest_arguments <= count <= most


@dataclass(frozen=True)
class Operator:
    """An operator, and the function that implements it."""

    schema: str
    name: str
    function: int
    own_types: list[str]  # operand types with no implicit cast from a built-in type
    overloads_built_in: bool


@dataclass(frozen=True)
class Cast:
    """A conversion between two types, and the function that performs it."""

    function: int
    source: str
    target: str
    own_types: list[str]
    unwritten: bool  # it can apply implicitly


class _Named(Protocol):
    @property
    def schema(self) -> str: ...
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=_Named)


class Index(Generic[T]):
    """Looks up database objects by name, following the search path."""

    def __init__(self, items: Iterable[T], path: list[str]) -> None:
        self._path = path
        self._by_name: dict[str, list[T]] = defaultdict(list)
        for item in items:
            self._by_name[item.name].append(item)

    def find(self, name: Name, anywhere: bool = False) -> list[T]:
        """What the name can mean, in the order of the search path."""
        named = self._by_name.get(name.name, [])
        if anywhere and not name.schema:
            return named
        schemas = [name.schema] if name.schema else self._path
        return [item for schema in schemas for item in named if item.schema == schema]

    def meant(self, name: Name, anywhere: bool = False) -> list[T]:
        """The first match on the search path, or all if it is unknown. Not for overloads."""
        found = self.find(name, anywhere)
        return found if anywhere else found[:1]


class Objects:
    """The database's relations, functions, operators and casts, for lookup by the guard."""

    def __init__(self, found: dict[str, Any]) -> None:
        rows = {key: value or [] for key, value in found.items()}
        self.path = path = rows["path"]
        self.functions_by_oid = {row[2]: Function(*row) for row in rows["functions"]}
        self.functions = Index(self.functions_by_oid.values(), path)
        self.relations = Index((Relation(*row) for row in rows["relations"]), path)
        self.operators = Index((Operator(*row) for row in rows["operators"]), path)
        self.casts = [Cast(*row) for row in rows["casts"]]
        # Types go by bare name: two of one name are checked as one, which errs on the safe side.
        self._parts = _grouped(rows["parts"])
        self.domain_checks = _grouped(rows["checks"])

    def with_parts(self, types: Iterable[str]) -> set[str]:
        """The types, with the database's own types that they are made of."""
        found = set(types)
        pending = list(found)
        while pending:
            new = set(self._parts.get(pending.pop(), ())) - found
            found |= new
            pending += new
        return found

    def is_visible(self, schema: str, name: str) -> bool:
        """Whether the relation's bare name leads to it."""
        return [each.schema for each in self.relations.meant(Name(None, name))] == [schema]


def _grouped(pairs: list[list[str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
