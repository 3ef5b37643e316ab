"""Every relation, whether or not it may be read, and where its data comes from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tools.sql.postgres.catalog.objects import FIRST_USER_OID, TYPE_PARTS

# Nothing here locks a table. pg_depend records no use of a whole row, so the view's tree is asked.
# A generated column's dependencies are on its expression from PostgreSQL 15, on itself before.
OUTLINES_SQL = f"""
WITH RECURSIVE parts (whole, part) AS MATERIALIZED (
    SELECT * FROM {TYPE_PARTS} WHERE part >= {FIRST_USER_OID}
), holders (type, relation) AS (
    SELECT reltype, oid FROM pg_class WHERE oid >= {FIRST_USER_OID} AND reltype <> 0
    UNION SELECT whole, relation FROM holders JOIN parts ON part = type
), held AS (SELECT type, array_agg(relation::int8) AS relations FROM holders GROUP BY 1)
SELECT json_build_object(
'types', (SELECT json_agg(json_build_array(nspname, typname, t.oid::int8, typtype = 'c',
        coalesce(relations, '{{}}')))
    FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace LEFT JOIN held ON type = t.oid),
'relations', (SELECT json_agg(json_build_array(c.oid::int8, nspname, relname, relkind,
        (SELECT json_agg(json_build_array(attname, atttypid::int8,
                has_schema_privilege(n.oid, 'USAGE')
                    AND has_column_privilege(attrelid, attnum, 'SELECT'),
                CASE WHEN attgenerated = '' THEN '{{}}' ELSE ARRAY(
                    SELECT s.attname FROM pg_depend JOIN pg_attribute s
                        ON (s.attrelid, s.attnum) = (refobjid, refobjsubid)
                    WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid
                        AND (classid, objid, objsubid) IN (
                            SELECT 'pg_class'::regclass::oid, c.oid, a.attnum
                            UNION SELECT tableoid, oid, 0 FROM pg_attrdef
                            WHERE (adrelid, adnum) = (c.oid, a.attnum))) END) ORDER BY attnum)
            FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
        relispartition, ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid),
        (SELECT json_agg(json_build_array(refobjid::int8, attname)) FROM pg_depend
            LEFT JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
            WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid
                AND refclassid = 'pg_class'::regclass AND refobjid <> c.oid),
        coalesce(strpos(ev_action::text, ':varattno 0 ') > 0, false)) ORDER BY nspname, relname)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    LEFT JOIN pg_rewrite r ON ev_class = c.oid AND ev_type = '1'
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND nspname !~ '^(pg_|information_schema$)'))"""


class Field(NamedTuple):
    """A relation's column, whether or not the role may read it."""

    name: str
    type: int
    granted: bool
    generated_from: list[str]


@dataclass(frozen=True)
class RelationInfo:
    """A relation's columns, and the other relations that its data comes from."""

    oid: int
    schema: str
    name: str
    kind: str  # pg_class.relkind
    fields: list[Field]
    is_partition: bool
    parents: list[int]
    uses: list[tuple[int, str | None]]  # a view's relations, and their columns
    uses_whole_rows: bool

    @classmethod
    def read(cls, row: list[Any]) -> "RelationInfo":
        oid, schema, name, kind, fields, is_partition, parents, uses, whole = row
        fields = [Field(*each) for each in fields or ()]
        return cls(oid, schema, name, kind, fields, is_partition, parents, uses or [], whole)

    @cached_property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Type:
    """A data type, and the relations whose rows it can contain."""

    schema: str
    name: str
    oid: int
    is_row: bool
    holds: list[int]  # the relations whose rows it is, or is made of
