"""Our rules against MySQL's grants.

python -m tests.tools.sql.mysql.differential [QUERIES] [SEED]
"""

import asyncio
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pymysql

from config.access import Rights
from config.settings import Settings
from tests.support.mysql import mysql_admin
from tests.tools.sql.random_queries import JOINS, QueryWriter, report
from tools.sql.common.access.policy import Policy
from tools.sql.errors import QueryFailed
from tools.sql.mysql.engine import MySQLEngine

TABLES = {
    "staff": ["id", "pay", "team", "age"],
    "teams": ["team", "size"],
    "bands": ["id", "pay", "grade"],
    "HR.staff": ["id", "age", "staff"],
    "HR.notes": ["grade", "id", "note"],
    "vault": ["id", "code"],
}
HIDDEN = {"staff": "pay", "HR.staff": "age", "HR.notes": "grade"}
COLUMNS = ["id", "pay", "team", "age", "grade", "staff", "size", "a"]
ALIASES = ["a", "b", "c", "d", "A", "staff", "Staff", "bands", "vault", "pay"]
DENIED = (1142, 1143)


class Writer(QueryWriter):
    def query(self, outer=(), ctes=(), depth=2, width=None):
        start, ctes = "", dict(ctes)
        if depth and self.odds(0.2):
            recursive, parts = self.odds(0.25), []
            for name in self.random.sample(ALIASES, self.pick([1, 1, 2])):
                body, names = self.cte_body(name, recursive, outer, ctes, depth)
                listed, ctes[name] = self.renaming(names)
                parts.append(f"{name}{listed} AS ({body})")
            if self.odds(0.1):
                parts.reverse()
            start = f"WITH {'RECURSIVE ' * recursive}{', '.join(parts)} "
        if depth and self.odds(0.12):
            width = width or self.pick([1, 2])
            (left, names), (right, _) = (self.query(outer, ctes, depth - 1, width) for _ in "lr")
            end = f" ORDER BY {self.pick(names + COLUMNS[:2])}" * self.odds(0.4)
            joint = self.pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT", None])
            both = f"({left}) {joint} ({right})" if joint else f"({left})"
            return f"{start}{both}{end}", names
        sql, names = self.select_from_items(outer, ctes, depth, width)
        return start + sql, names

    def select(self, outer, own, items, ctes, depth, width):
        scope, targets, names = [*outer, *own, *own], [], []
        for _ in range(width or self.pick([1, 1, 2])):
            if not width and self.odds(0.12):
                target, found = self.star(scope, own)
            else:
                target = self.value(scope, ctes, depth)
                found = [target.rpartition(".")[2]]
                if "(" in target or self.odds(0.3):
                    found = [self.pick(COLUMNS)]
                    target += self.pick([" AS {}", " AS {}", " {}", " AS '{}'"]).format(*found)
            targets.append(target)
            names += found

        def key():
            return self.pick(names) if self.odds(0.5) else self.value(scope, ctes, depth)

        sql = f"SELECT {', '.join(targets)} FROM {items}"
        sql += f" WHERE {self.test(scope, ctes, depth)}" if self.odds(0.35) else ""
        sql += f" GROUP BY {key()}{' WITH ROLLUP' * self.odds(0.1)}" if self.odds(0.15) else ""
        if self.odds(0.12):
            sql += f" HAVING {self.pick(['min({})', '{}']).format(key())} > 0"
        sql += f" WINDOW w AS (PARTITION BY {key()})" if self.odds(0.04) else ""
        sql += f" ORDER BY {key()}{self.pick(['', '', ' DESC', ' + 0'])}" if self.odds(0.2) else ""
        return sql, names

    def item(self, outer, earlier, ctes, depth):
        taken = [name for name, _ in earlier]
        alias = self.pick([each for each in ALIASES if each not in taken] or ["z"])
        kind = self.random.random()
        if depth and kind < 0.25:
            left, ours = self.item(outer, earlier, ctes, depth - 1)
            right, theirs = self.item(outer, earlier + ours, ctes, depth - 1)
            both, join = ours + theirs, self.pick(JOINS)
            shared = [name for name in ours[0][1] if name in theirs[0][1]]
            if self.odds(0.2):
                sql = f"{left} NATURAL {join} {right}"
            elif shared and self.odds(0.4):
                sql = f"{left} {join} {right} USING ({self.pick(shared)})"
            else:
                test = self.test([*outer, *earlier, *both, *both], ctes, depth - 1)
                sql = f"{left} {join} {right} ON {test}"
            return f"({sql})" if self.odds(0.5) else sql, both
        if depth and kind < 0.42:
            sql, names = self.query([*outer, *earlier], ctes, depth - 1)
            listed, names = self.renaming(names)
            return f"{'LATERAL ' * self.odds(0.3)}({sql}) {alias}{listed}", [(alias, names)]
        if kind > 0.95:
            value, name = self.value([*outer, *earlier], ctes, 0), self.pick(COLUMNS)
            sql = f"JSON_TABLE(json_array({value}), '$[*]' COLUMNS ({name} INT PATH '$'))"
            return f"{sql} {alias}", [(alias, [name])]
        table = self.pick([*TABLES, "staff", "teams", "bands", *ctes, *ctes, *ctes])
        names = (TABLES | ctes)[table]
        if (bare := table.rpartition(".")[2]) not in taken and self.odds(0.4):
            return table, [(bare, names)]
        return f"{table} {alias}", [(alias, names)]

    def renaming(self, names):
        if self.odds(0.85) or len(names) > len(COLUMNS):
            return "", names
        new = self.random.sample(COLUMNS, len(names))
        return f"({', '.join(new)})", new

    def value(self, scope, ctes, depth):
        if not scope:
            return "abs(1)"
        name, columns = self.pick(scope)
        kind = self.random.random()
        if kind < 0.78:
            column = self.pick([*COLUMNS, "_rowid"] if self.odds(0.05) else columns)
            column = self.pick([column] * 8 + [column.upper(), f"`{column.strip('`')}`"])
            schema = self.pick(["MAIN.", "HR."]) * (name == "staff" and self.odds(0.3))
            return f"{schema}{name}.{column}" if self.odds(0.5) else column
        if depth and kind < 0.9:
            return f"({self.query(scope, ctes, depth - 1, 1)[0]})"
        return self.pick(
            [
                *("({} + 1)", "abs({})", "(CASE WHEN {} > 0 THEN 1 END)", "(BINARY {})"),
                *("sum(1) OVER (ORDER BY {})", "CAST({} AS CHAR)", "date_format(now(), {})"),
                *("(now() + INTERVAL {} DAY)", "timestampdiff(DAY, now(), {})", "log(2, {})"),
                *("group_concat(1 ORDER BY {})", "trim({} FROM 'a')", "substring('a' FROM {})"),
                *("convert({} USING utf8mb4)", "char({})", "(1 -- 1\n + {})", "if(1, 2, {})"),
            ]
        ).format(self.value(scope, ctes, 0))


def error_of(connection, sql):
    try:
        connection.cursor().execute(sql)
    except pymysql.Error as error:
        assert error.args[0] not in (0, 2006, 2013), f"the server died of: {sql}"
        return error
    return None


def names_no_column(error):
    """In HAVING min(alias), MySQL asks for a grant on a column of that name, though none exists."""
    found = re.search(r"for column '(\w+)' in table '(\w+)'", error.args[1])
    return bool(found) and found[1].lower() not in [*HIDDEN.values(), "_rowid"]


async def compare(admin, count, seed):
    """The queries, by (whether we allow it, what the server says to an account with our rights)."""
    main, other = admin.create_database(), admin.create_database()

    def placed(text):
        return text.replace("MAIN.", f"{main}.").replace("HR.", f"{other}.")

    grants, tables, hidden = [], [], []
    for table, columns in TABLES.items():
        full = placed(table if "." in table else f"MAIN.{table}")
        typed = ", ".join(f"{column} INT" for column in columns)
        admin.execute(f"CREATE TABLE {full} ({typed}, PRIMARY KEY ({columns[0]}))")
        if table in HIDDEN:
            hidden.append(f"{full}.{HIDDEN[table]}")
        if table != "vault":
            tables.append(full)
            shown = ", ".join(column for column in columns if column != HIDDEN.get(table))
            grants.append(f"SELECT ({shown}) ON {full}" if table in HIDDEN else f"SELECT ON {full}")
    engine = MySQLEngine(admin.url(main), Settings())
    # The policy is used directly, as a source would read the catalog again for each query.
    rights = Rights(tables=tables, hidden_columns=hidden)
    policy = Policy(await engine.catalogs.get(0), rights, engine.grammar)
    await engine.close()

    writer, outcomes = Writer(seed), defaultdict(list)
    login = admin.create_login(*grants)
    with closing(admin.connect(main, login)) as limited, closing(admin.connect(main)) as root:
        for connection in (limited, root):
            connection.cursor().execute("SET sql_mode = ''")
        for _ in range(count):
            sql = placed(writer.any_query())
            # The account is also "denied" columns that do not exist, so root decides what is valid.
            if not (error := error_of(limited, sql)):
                theirs = "granted"
            elif error.args[0] not in DENIED or error_of(root, sql):
                theirs = "invalid"
            else:
                theirs = "denied an alias" if names_no_column(error) else "denied"
            try:
                policy.check(sql)
                outcomes["allowed", theirs].append(sql)
            except QueryFailed:
                outcomes["refused", theirs].append(sql)
    return outcomes


async def main(count=30_000, seed=1):
    with tempfile.TemporaryDirectory() as notes:
        async with mysql_admin(Path(notes)) as admin:
            outcomes = await compare(admin, count, seed)
    return report(outcomes, ("allowed", "denied an alias"))


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*map(int, sys.argv[1:]))))
