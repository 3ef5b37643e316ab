"""Our rules against PostgreSQL's grants.

python -m tests.tools.sql.postgres.differential [QUERIES] [SEED]
"""

import asyncio
import sys
from collections import defaultdict
from contextlib import closing

import psycopg2
from psycopg2 import errorcodes

from config.access import Rights
from config.settings import Settings
from tests.support.servers import private_postgres
from tests.tools.sql.random_queries import JOINS, QueryWriter, report
from tools.sql.errors import QueryFailed
from tools.sql.postgres.catalog.cache import SnapshotCache
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.guard.read_only import check_query

TABLES = {
    "staff": ["id", "pay", "team", "age"],
    "teams": ["team", "size"],
    "bands": ["id", "pay", "rank"],
    "hr.staff": ["id", "age", "staff"],
    "hr.notes": ["rank", "id", "note"],
    "vault": ["id", "code"],
    "interns": ["id", "pay", "team", "age", "term"],
}
RIGHTS = Rights(
    tables=("staff", "teams", "bands", "interns", "hr.*"),
    hidden_columns=("public.staff.pay", "hr.staff.age", "notes.rank"),
)
SETUP = """
CREATE SCHEMA hr;
CREATE TABLE staff (id int, gone int, pay int, team int, age int);
ALTER TABLE staff DROP gone;
CREATE TABLE interns (term int) INHERITS (staff);
CREATE TABLE teams (team int, size int);
CREATE TABLE bands (id int, pay int, rank int);
CREATE TABLE hr.staff (id int, age int, staff int);
CREATE TABLE hr.notes (rank int, id int, note int);
CREATE TABLE vault (id int, code int);
CREATE FUNCTION width(anyelement) RETURNS int LANGUAGE sql AS 'SELECT length($1::text)';
CREATE ROLE same_grants;
GRANT USAGE ON SCHEMA hr TO same_grants;
GRANT SELECT ON teams, bands TO same_grants;
GRANT SELECT (id, team, age) ON staff TO same_grants;
GRANT SELECT (id, team, age, term) ON interns TO same_grants;
GRANT SELECT (id, staff) ON hr.staff TO same_grants;
GRANT SELECT (id, note) ON hr.notes TO same_grants;
"""
COLUMNS = ["id", "pay", "team", "age", "rank", "staff", "size", "a"]
ALIASES = ["a", "b", "c", "d", "e", "staff", "bands", "vault", "pay", "abs"]


class Writer(QueryWriter):
    def query(self, outer=(), ctes=(), depth=2, width=None):
        start, ctes = "", dict(ctes)
        if depth and self.odds(0.2):
            name, recursive = self.pick(ALIASES), self.odds(0.25)
            body, names = self.cte_body(name, recursive, outer, ctes, depth)
            listed, ctes[name] = self.renaming(names)
            start = f"WITH {'RECURSIVE ' * recursive}{name}{listed} AS ({body}) "
        if depth and self.odds(0.1):
            width = width or self.pick([1, 2])
            (left, names), (right, _) = (self.query(outer, ctes, depth - 1, width) for _ in "lr")
            end = f" ORDER BY {self.pick(names)}" * self.odds(0.4)
            joint = self.pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            return f"{start}({left}) {joint} ({right}){end}", names
        if not width and self.odds(0.03):
            table = self.pick([*TABLES, *ctes])
            return f"{start}TABLE {table}", (TABLES | ctes)[table]
        sql, names = self.select_from_items(outer, ctes, depth, width)
        return start + sql, names

    def select(self, outer, own, items, ctes, depth, width):
        scope, targets, names = [*outer, *own, *own], [], []
        grouped = self.odds(0.15)
        for _ in range(width or self.pick([1, 1, 2])):
            if not (width or grouped) and self.odds(0.12):
                target, found = self.star(scope, own)
            else:
                target = self.value(scope, ctes, depth)
                found = [target.rpartition(".")[2] if "(" not in target else "a"]
                if grouped and targets:
                    target = self.pick(["count(*)", f"max({target})", f"count({target})"])
                if "(" in target or self.odds(0.3):
                    found = [self.pick(COLUMNS)]
                    target += f" AS {found[0]}"
            targets.append(target)
            names += found

        def key():
            return self.pick(names) if self.odds(0.6) else self.value(scope, ctes, 0)

        distinct = f"DISTINCT ON ({key()}) " if self.odds(0.05) else ""
        sql = f"SELECT {distinct}{', '.join(targets)} FROM {items}"
        if self.odds(0.4):
            sql += f" WHERE {self.test(scope, ctes, depth)}"
        if grouped:
            sql += " GROUP BY " + self.pick(["1", f"1, {key()}", names[0], f"1, ROLLUP ({key()})"])
            sql += f" HAVING min({self.value(scope, ctes, 0)}) > 0" * self.odds(0.3)
        elif self.odds(0.05):
            sql += f" WINDOW w AS (PARTITION BY {key()})"
        if not distinct and self.odds(0.25):
            sql += f" ORDER BY {key()}{self.pick(['', '', ' DESC', ' + 0'])}"
        if depth and self.odds(0.03):
            sql += f" LIMIT ({self.query(outer, ctes, 0, 1)[0]})"
        return sql, names

    def item(self, outer, earlier, ctes, depth):
        taken = [name for name, _ in earlier]
        alias = self.pick([each for each in ALIASES if each not in taken] or ["z"])
        kind = self.random.random()
        if depth and kind < 0.22:
            left, ours = self.item(outer, earlier, ctes, depth - 1)
            right, theirs = self.item(outer, earlier + ours, ctes, depth - 1)
            both, join = ours + theirs, self.pick(JOINS)
            shared = [name for name in ours[0][1] if name in theirs[0][1]]
            if self.odds(0.2):
                sql = f"({left} NATURAL {join} {right})"
            elif shared and self.odds(0.4):
                sql = (
                    f"({left} {join} {right} USING ({self.pick(shared)}){' AS u' * self.odds(0.2)})"
                )
            else:
                sql = f"({left} {join} {right} ON {self.test([*outer, *both], ctes, depth - 1)})"
            if self.odds(0.8):
                return sql, both
            names = [column for _, some in both for column in some]
        elif depth and kind < 0.42:
            sql, names = self.query([*outer, *earlier], ctes, depth - 1)
            sql = f"{'LATERAL ' * self.odds(0.6)}({sql})"
        elif kind > 0.9:
            value = self.value([*outer, *earlier], ctes, 0)
            sql = self.pick([f"abs({value})", f"(VALUES ({value}))", f"unnest(ARRAY[{value}])"])
            if sql.startswith("abs") and self.odds(0.5):
                return sql, [("abs", ["abs"])]
            name = self.pick(COLUMNS)
            return f"{sql} {alias}({name})", [(alias, [name])]
        else:
            table = self.pick([*TABLES, "staff", "teams", "bands", *ctes, *ctes, *ctes])
            sql, names = table, (TABLES | ctes)[table]
            if table not in ctes and self.odds(0.05):
                share = self.value([*outer, *earlier], ctes, 0)
                return f"{sql} {alias} TABLESAMPLE SYSTEM ({share})", [(alias, names)]
            if (bare := table.rpartition(".")[2]) not in taken and self.odds(0.4):
                return "ONLY " * self.odds(0.1) + sql, [(bare, names)]
        listed, names = self.renaming(names)
        return f"{sql} {alias}{listed}", [(alias, names)]

    def renaming(self, names):
        if self.odds(0.85):
            return "", names
        new = self.random.sample(COLUMNS, self.random.randint(1, min(3, len(names))))
        return f"({', '.join(new)})", new + names[len(new) :]

    def value(self, scope, ctes, depth):
        if not scope:
            return "abs(1)"
        name, columns = self.pick(scope)
        kind = self.random.random()
        if kind < 0.8:
            column = self.pick(COLUMNS if self.odds(0.04) else columns)
            schema = self.pick(["public.", "hr."]) * (name == "staff" and self.odds(0.3))
            return f"{schema}{name}.{column}" if self.odds(0.55) else column
        if depth and kind < 0.88:
            return f"({self.query(scope, ctes, depth - 1, 1)[0]})"
        one, column = self.value(scope, ctes, 0), self.pick(columns)
        return self.pick(
            [
                *(f"({one} + 1)", f"abs({one})", f"(CASE WHEN {one} > 0 THEN 1 END)"),
                *(f"sum(1) OVER (ORDER BY {one})", f"(ARRAY[{one}])[1]", f"({one})::int"),
                *(f"width({name})", f"({name}.width)", f"({name}).{column}", f"{column}({name})"),
                *(f"length({name}::text)", f"width(ROW({name}.*))", f"width(to_json({name}.*))"),
                *(f"width({name}.ctid)", "width(xmin)"),
            ]
        )


async def compare(url, count, seed):
    """The queries, by (whether we allow it, what PostgreSQL says to the role)."""
    database = Database(Settings(database_url=url))
    catalog, writer, outcomes = SnapshotCache(database, RIGHTS), Writer(seed), defaultdict(list)
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("SET ROLE same_grants; SET jit = off")
        for _ in range(count):
            sql = writer.any_query()
            try:
                cursor.execute(f"EXPLAIN {sql}")
                theirs = "granted"
            except psycopg2.Error as error:
                denied = error.pgcode == errorcodes.INSUFFICIENT_PRIVILEGE
                theirs = "denied" if denied else "invalid"
            try:
                await check_query(sql, catalog)
                outcomes["allowed", theirs].append(sql)
            except QueryFailed:
                outcomes["refused", theirs].append(sql)
    await database.close()
    return outcomes


async def main(count=20_000, seed=1):
    async with private_postgres() as server:
        outcomes = await compare(server.create_database(SETUP), count, seed)
    return report(outcomes)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*map(int, sys.argv[1:]))))
