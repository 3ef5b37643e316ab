"""Finds the tables of which row security may hide rows, since PostgreSQL hides them silently.

The database is asked every time, so a policy or role that has just changed is never missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.connection.encoding import UNDECODED
from tools.sql.postgres.connection.fetch import e_string
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table

# Only the policies of the table that a query names apply: never those of its partitions, children
# or parents. A view reads as its owner. A security_invoker view reads as the current user, even
# beneath another view, and a SECURITY DEFINER function makes its owner the current user.
# A role that has a USING (true) policy and no restrictive one sees every row, so it is left out.
_RESTRICTED = """
SELECT number, quote_ident(r.rolname), NOT policies.shows_some
FROM (VALUES {reads}) AS read (number, schema, name, view, definer)
JOIN pg_namespace n ON nspname = read.schema::name
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = read.name::name AND c.relrowsecurity
JOIN pg_roles r ON r.oid = coalesce(
    (SELECT relowner FROM pg_class v WHERE v.oid = read.view::oid AND NOT EXISTS (
        SELECT FROM pg_options_to_table(v.reloptions)
        WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::bool END)),
    (SELECT proowner FROM pg_proc WHERE oid = read.definer::oid),
    (SELECT oid FROM pg_roles WHERE rolname = current_user)),
LATERAL (
    SELECT count(*) FILTER (WHERE polpermissive) > 0 AS shows_some,
        count(*) FILTER (WHERE polpermissive AND is_true) > 0
            AND count(*) FILTER (WHERE NOT polpermissive AND NOT is_true) = 0 AS shows_all
    FROM pg_policy, LATERAL (SELECT CASE WHEN starts_with(polqual::text, '{{CONST ')
        THEN pg_get_expr(polqual, 0) = 'true' ELSE false END) AS condition (is_true)
    WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL AND EXISTS (
        SELECT FROM unnest(polroles) AS role
        WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(r.oid, role, 'USAGE') END)
) AS policies
WHERE NOT (r.rolsuper OR r.rolbypassrls OR policies.shows_all)
    AND (c.relforcerowsecurity OR NOT pg_has_role(r.oid, c.relowner, 'USAGE'))
ORDER BY number"""
# It takes a fraction of the time to plan, and for most queries it finds nothing.
_ENABLED = """
SELECT FROM pg_catalog.pg_class
WHERE relrowsecurity AND relname OPERATOR(pg_catalog.=) ANY (ARRAY[{names}]::pg_catalog.name[])"""


@dataclass(frozen=True)
class TableRead:
    """A table that a query reads, and what decides whose policies apply to it."""

    schema: str
    name: str
    shown_as: str  # its name, or its view's or function's if the profile may not know of it
    view: int = 0  # the oid of the view whose definition names it
    definer: int = 0  # the oid of the SECURITY DEFINER function that it is read under


@dataclass(frozen=True)
class Restriction:
    """Row security that applies to one table and one role."""

    table: Table
    role: str  # as SQL would write it
    hides_all: bool  # no policy lets the role read any row


def row_security_sql(reads: Sequence[TableRead]) -> str:
    """A look-up that finds nothing unless row security is on for a table of one of these names."""
    names = (e_string(read.name) for read in reads if UNDECODED not in read.name)
    return _ENABLED.format(names=", ".join(names))


async def restricted_names(reads: Sequence[TableRead], database: Database) -> tuple[str, ...]:
    """The names of those tables that may have had rows hidden from the query."""
    found = await _restricted(reads, database)
    return tuple(dict.fromkeys(reads[number].shown_as for number, _, _ in found))


async def restrictions(schema: Schema, database: Database) -> list[Restriction]:
    """For every table of the schema that the database's role cannot see in full."""
    reads = [TableRead(table.schema, table.name, table.label) for table in schema.tables]
    found = await _restricted(reads, database)
    return [Restriction(schema.tables[number], *rest) for number, *rest in found]


async def _restricted(reads: Sequence[TableRead], database: Database) -> list[tuple[Any, ...]]:
    # No SQL can name a table whose name could not be decoded.
    rows = [
        f"({number}, {e_string(read.schema)}, {e_string(read.name)}, {read.view}, {read.definer})"
        for number, read in enumerate(reads)
        if UNDECODED not in read.schema + read.name
    ]
    return await database.look_up(_RESTRICTED.format(reads=", ".join(rows))) if rows else []
