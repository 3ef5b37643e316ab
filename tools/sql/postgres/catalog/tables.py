"""Reads the schema from the catalogs."""

from typing import Any

from tools.sql.postgres.catalog.objects import Objects
from tools.sql.postgres.connection.fetch import kind_of
from tools.sql.schema import Schema
from tools.sql.schema.tables import ForeignKey, Table, TableColumn, TableKind

_KINDS: dict[str, TableKind] = {
    "r": "table",
    "v": "view",
    "m": "materialized view",
    "f": "foreign table",
    "p": "partitioned table",
}
_SHORT_TYPES = {
    "character varying": "varchar",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
    "time without time zone": "time",
}

# Nothing here locks a table, so a migration in progress cannot hold it up. An extension's own
# tables are not listed.
WITH_PARTITIONS_SQL = """
WITH RECURSIVE domains (oid, base) AS (
    SELECT oid, typbasetype FROM pg_type WHERE typtype = 'd'
    UNION ALL
    SELECT d.oid, typbasetype FROM domains d JOIN pg_type t ON t.oid = base WHERE typtype = 'd'
), bases AS (
    SELECT d.* FROM domains d JOIN pg_type t ON t.oid = base WHERE typtype <> 'd'
), enums AS (
    SELECT enumtypid, json_agg(enumlabel ORDER BY enumsortorder) AS labels FROM pg_enum GROUP BY 1
)
SELECT coalesce(json_agg(json_build_object(
    'oid', c.oid::int8, 'schema', nspname, 'name', relname, 'kind', relkind,
    'schema_label', quote_ident(nspname), 'label', quote_ident(relname), 'comment', description,
    'columns', (SELECT json_agg(json_build_array(attnum, attname, quote_ident(attname),
            format_type(t.oid, CASE WHEN base IS NULL THEN atttypmod END), t.oid::int8,
            description, labels) ORDER BY attnum)
        FROM pg_attribute LEFT JOIN bases b ON b.oid = atttypid
        JOIN pg_type t ON t.oid = coalesce(base, atttypid)
        LEFT JOIN enums ON enumtypid = CASE WHEN typelem = 0 THEN t.oid ELSE typelem END
        LEFT JOIN pg_description
            ON objoid = attrelid AND classoid = 'pg_class'::regclass AND objsubid = attnum
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            AND has_column_privilege(attrelid, attnum, 'SELECT')),
    'keys', (SELECT json_agg(json_build_array(contype, conkey, confrelid::int8, confkey)
            ORDER BY conkey, conname)
        FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f'))
) ORDER BY nspname, relname), '[]')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
LEFT JOIN pg_description ON objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0
WHERE relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND NOT EXISTS (SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')"""
# A partition is listed only where its parent may not be read.
TABLES_SQL = f"""{WITH_PARTITIONS_SQL}
    AND NOT (relispartition AND EXISTS (SELECT FROM pg_inherits
        WHERE inhrelid = c.oid AND has_any_column_privilege(inhparent, 'SELECT')))"""


def build_schema(found: list[dict[str, Any]], objects: Objects) -> Schema:
    labels = {
        each["oid"]: each["label"]
        if objects.is_visible(each["schema"], each["name"])
        else f"{each['schema_label']}.{each['label']}"
        for each in found
    }
    columns = {
        each["oid"]: {number: _column(*rest) for number, *rest in each["columns"] or ()}
        for each in found
    }

    def key(oid: int, numbers: list[int]) -> tuple[str, ...]:
        """The key's columns, or none if any of them may not be read."""
        known = columns.get(oid, {})
        return tuple(known[n].label for n in numbers) if known.keys() >= set(numbers) else ()

    def table(each: dict[str, Any]) -> Table:
        oid = each["oid"]
        keys = [
            (kind, own, other, numbers)
            for kind, own_numbers, other, numbers in each["keys"] or ()
            if (own := key(oid, own_numbers))
        ]
        return Table(
            schema=each["schema"],
            name=each["name"],
            label=labels[oid],
            full_label=f"{each['schema_label']}.{each['label']}",
            kind=_KINDS[each["kind"]],
            comment=each["comment"],
            columns=tuple(columns[oid].values()),
            primary_key=next((own for kind, own, _, _ in keys if kind == "p"), ()),
            unique_keys=tuple(own for kind, own, _, _ in keys if kind == "u"),
            foreign_keys=tuple(
                ForeignKey(own, labels[other], theirs)
                for kind, own, other, numbers in keys
                if kind == "f" and (theirs := key(other, numbers))
            ),
        )

    tables = map(table, found)
    return Schema(tuple(sorted(tables, key=lambda t: not objects.is_visible(t.schema, t.name))))


def _column(
    name: str, label: str, type_: str, type_oid: int, comment: str | None, values: list[str] | None
) -> TableColumn:
    for long, short in _SHORT_TYPES.items():
        if type_.startswith(long):
            type_ = short + type_.removeprefix(long)
    return TableColumn(name, label, type_, kind_of(type_oid), comment, tuple(values or ()))
