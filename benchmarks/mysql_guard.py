"""How many gold queries MySQL's guard needlessly refuses: python -m benchmarks.mysql_guard

The public question sets are written for PostgreSQL. Their tables are made again in MySQL, empty,
and sqlglot translates their queries. A refusal is needless if MySQL runs the query.
"""

import asyncio
import json
import logging
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import psycopg2
import pymysql
import sqlglot
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from config.access import Rights
from config.settings import Settings
from tests.support.mysql import mysql_admin
from tests.support.servers import private_postgres
from tests.support.shared import SHARED
from tools.sql.errors import QueryFailed
from tools.sql.mysql.engine import MySQLEngine

DATA = SHARED / "data" / "sql"
TARGET = 0.02
TYPES = {
    "int": "BIGINT",
    "num": "DECIMAL(20, 4)",
    "flo": "DOUBLE",
    "dat": "DATE",
    "tim": "DATETIME",
}
COLUMNS = """
SELECT table_name, column_name, udt_name FROM information_schema.columns
WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY ordinal_position"""


def gold_queries():
    """By database."""
    queries = defaultdict(list)
    for file in sorted(DATA.glob("*.jsonl")):
        for case in map(json.loads, file.read_text("utf-8").splitlines()):
            queries[case["db"]] += [sql for turn in case["turns"] for sql in turn["gold"]]
    return queries


def mysql_tables(postgres, name):
    """The database's tables, each with one more column that no query uses."""
    url = postgres.create_database((DATA / "databases" / f"{name}.sql").read_text("utf-8"))
    tables = defaultdict(lambda: ["unused_secret INT"])
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(COLUMNS)
        for table, column, type_ in cursor:
            tables[table].append(f"`{column}` {TYPES.get(type_[:3], 'TEXT')}")
    return ";".join(f"CREATE TABLE `{name}` ({', '.join(each)})" for name, each in tables.items())


def translated(sql):
    tree = normalize_identifiers(sqlglot.parse_one(sql, "postgres"), "postgres")
    return tree.sql("mysql")


async def measure(admin, database, queries, counts, seconds):
    engine = MySQLEngine(admin.url(database), Settings())
    hiding = Rights(hidden_columns=(f"{database}.*.unused_secret",))
    sources = {"no rules": engine.source(Rights()), "a hidden column": engine.source(hiding)}
    with closing(admin.connect(database)) as connection:
        for sql in map(translated, queries):
            counts["gold"] += 1
            try:
                connection.cursor().execute(sql)
            except pymysql.Error:
                continue
            counts["valid in MySQL"] += 1
            for profile, source in sources.items():
                started = time.perf_counter()
                try:
                    query = await source.validate(sql)
                    seconds.append(time.perf_counter() - started)
                    await source.execute(query, max_cost=5_000_000)
                except QueryFailed as error:
                    rightly = str(error).startswith("Refused: * would read")
                    counts[profile, "selects *" if rightly else "needless"] += 1
                    if not rightly:
                        print(f"{profile}: {error}\n  {sql}")
    await engine.close()


async def main():
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    counts, seconds = Counter(), []
    with tempfile.TemporaryDirectory() as notes:
        async with mysql_admin(Path(notes)) as admin, private_postgres() as postgres:
            for name, queries in gold_queries().items():
                database = admin.create_database(mysql_tables(postgres, name))
                await measure(admin, database, queries, counts, seconds)
                admin.execute(f"DROP DATABASE {database}")
    print(dict(counts))
    print(f"Median check, with reading the catalog: {statistics.median(seconds) * 1000:.0f} ms")
    worst = max(counts[profile, "needless"] for profile in ("no rules", "a hidden column"))
    return worst / counts["valid in MySQL"] >= TARGET


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
