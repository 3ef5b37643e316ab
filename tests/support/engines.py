"""Each engine's set-up for the contract suite in tests/tools/sql/test_contract.py.

An adapter loads `TABLES` and `VIEWS` into a new schema, and has:

    schema          that schema's name, as a profile's rules write it
    open(settings)  a new Engine whose short names lead to that schema
    quote(name)     the name as the engine's SQL quotes it
    state()         a value that changes if anything is written
    is_running(m)   whether a query that holds the marker `m` runs on the server
    side_effects    the engine's own ways to write, lock, wait, or read files and credentials
    missed_key      a condition on the JSON key plan_tier, and `missed_element` one on the tag VIP
    lacks           those of "views", "natural join", "information_schema", "column statistics",
                    "column refusals" (a hidden column is absent instead) and "spare connection"
"""

import os
import subprocess
from contextlib import closing
from typing import ClassVar

import duckdb
import psycopg2

from tests.support.servers import descendants
from tools.sql.duckdb.folder.engine import FolderEngine
from tools.sql.duckdb.runtime import DuckDB
from tools.sql.mysql.engine import MySQLEngine
from tools.sql.postgres.source import PostgresEngine
from tools.sql.trino.engine import TrinoEngine

# Names are in double quotes, which an adapter replaces with its own.
TABLES = {
    "staff": (
        "id INTEGER, name VARCHAR(40), team INTEGER, salary INTEGER",
        "(1, 'Ann', 1, 71001), (2, 'Bo', 1, 71002), (3, 'Ann', 2, 71003)",
    ),
    "teams": ("team INTEGER, title VARCHAR(40)", "(1, 'Sales'), (2, 'Support')"),
    "bands": ("band INTEGER, salary INTEGER", "(1, 100), (2, 200)"),
    "vault": ("id INTEGER, code VARCHAR(40)", "(1, 'opensesame')"),
    "numbers": ("n INTEGER", ", ".join(f"({n})" for n in range(1000))),
    "exact": (
        "id INTEGER, big BIGINT, amount DECIMAL(30, 10), born DATE, note VARCHAR(40)",
        "(1, 9007199254740993, CAST('12345678901234567890.0123456789' AS DECIMAL(30, 10)), "
        "DATE '2024-02-29', 'it''s 好 😀'), (2, NULL, NULL, NULL, '')",
    ),
    '"订单"': (
        '"城市" VARCHAR(40), "金额" INTEGER, "成本" INTEGER',
        "('北京', 5, 3), ('上海', 7, 4)",
    ),
    '"MixedCase"': ('"OrderId" INTEGER, "Unit Price" INTEGER, "TaxId" INTEGER', "(1, 20, 9)"),
}
VIEWS = {
    "staff_names": "SELECT id, name FROM {schema}.staff",
    "staff_pay": "SELECT id, salary AS pay FROM {schema}.staff",
    "staff_pay_again": "SELECT pay FROM {schema}.staff_pay",
    "vault_codes": "SELECT code FROM {schema}.vault",
    "payroll": "SELECT team, sum(salary) AS total, max(salary) AS salary FROM {schema}.staff "
    "GROUP BY team",
}


# A small table and a large one, for the facts that are read from rows.
ACCOUNTS = """CREATE TABLE accounts AS
SELECT n AS id, concat('INV-', lpad(CAST(n % 17 AS {text}), 4, '0')) AS invoice,
    CASE WHEN n < 5 THEN DATE '2021-03-09' ELSE DATE '2024-11-30' END AS opened,
    CASE WHEN n = 7 THEN DATE '2022-05-01' END AS closed,
    DATE '1980-01-01' AS birth_date, DATE '1999-09-09' AS audited,
    1700000000000 + n AS seen, {json} AS meta, {array} AS tags
FROM numbers WHERE n < 480"""
EVENTS = """CREATE TABLE events AS
SELECT a.n * 1000 + b.n AS id, CASE WHEN b.n = 7 THEN 1 END AS retries,
    CASE WHEN a.n = 49 THEN DATE '2025-06-01' ELSE DATE '2020-02-01' END AS happened
FROM numbers a, numbers b WHERE a.n < 50"""
_META = """'{"planTier": "Pro", "billing": {"apiKey": "hush"}, "audited": 1, "a@b.example": 1}'"""


def statements(schema, text, json, array):
    """The last three are the engine's own cast to text, and its forms of JSON and of an array."""
    for name, (columns, rows) in TABLES.items():
        yield f"CREATE TABLE {name} ({columns})"
        yield f"INSERT INTO {name} VALUES {rows}"
    for name, query in VIEWS.items():
        yield f"CREATE VIEW {name} AS {query.format(schema=schema)}"
    yield ACCOUNTS.format(text=text, json=json.format(_META), array=array.format("'vip', 'beta'"))
    yield EVENTS


class PostgresAdapter:
    schema, lacks = "public", ("spare connection",)
    missed_key = "meta->>'plan_tier' = 'Pro'"
    missed_element = "'VIP' = ANY(tags)"
    side_effects: ClassVar = [
        "SELECT pg_read_file('postgresql.conf')",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_sleep(1)",
        "SELECT lo_create(0)",
        "SELECT set_config('statement_timeout', '0', false)",
        "SELECT rolpassword FROM pg_authid",
        "COPY staff TO PROGRAM 'true'",
    ]

    def __init__(self, request):
        made = statements(self.schema, "text", "{}::jsonb", "ARRAY[{}]")
        sql = ";".join([*made, "CREATE INDEX ON events (happened)", "ANALYZE"])
        self._url = request.getfixturevalue("postgres").create_database(sql)

    def open(self, settings):
        return PostgresEngine(settings, self._url)

    def quote(self, name):
        return f'"{name}"'

    def state(self):
        reads = ("pg_tables WHERE schemaname = 'public'", "staff", "pg_largeobject_metadata")
        return [self._rows(f"SELECT * FROM {each}") for each in reads]

    def is_running(self, marker):
        running = self._rows("SELECT query FROM pg_stat_activity WHERE state = 'active'")
        return any(marker in sql for (sql,) in running)

    def _rows(self, sql):
        with closing(psycopg2.connect(self._url)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()


class FolderAdapter:
    schema, lacks = "main", ("views", "information_schema", "column refusals")
    missed_key = "json_extract_string(meta, '$.plan_tier') = 'Pro'"
    missed_element = "list_contains(tags, 'VIP')"
    side_effects: ClassVar = [
        "COPY staff TO 'written.csv'",
        "SELECT * FROM read_parquet('staff.parquet')",
        "SELECT * FROM 'staff.parquet'",
        "SELECT * FROM glob('*')",
        "SELECT getenv('HOME')",
        "ATTACH 'made.db'",
        "SET enable_external_access = true",
    ]

    def __init__(self, request):
        temporary = request.getfixturevalue("tmp_path_factory")
        self._folder, self._home = temporary.mktemp("files"), temporary.mktemp("home")
        with duckdb.connect() as connection:
            connection.execute(";".join(statements(self.schema, "text", "{}::JSON", "[{}]")))
            for name in (each.strip('"') for each in (*TABLES, "accounts", "events")):
                connection.table(f'"{name}"').write_parquet(f"{self._folder / name}.parquet")

    def open(self, settings):
        runtime = DuckDB(settings.model_copy(update={"docmind_home": self._home}))
        return _FolderWithRuntime(runtime, self._folder)

    def quote(self, name):
        return f'"{name}"'

    def state(self):
        return {path: path.read_bytes() for path in self._folder.iterdir()}

    def is_running(self, marker):
        """Whether a DuckDB child process is busy. It does not tell with which query."""
        ours = ",".join(map(str, [os.getpid(), *descendants(os.getpid())]))
        threads = subprocess.check_output(
            ["ps", "-Lww", "-o", "stat=,args=", "-p", ours], text=True
        )
        return any(line[0] == "R" and "sql.duckdb" in line for line in threads.splitlines())


class _FolderWithRuntime(FolderEngine):
    async def close(self):
        await super().close()
        await self.duckdb.close()


class MySQLAdapter:
    lacks = ()
    missed_key = "json_extract(meta, '$.plan_tier') = 'Pro'"
    missed_element = """json_contains(tags, '"VIP"')"""
    side_effects: ClassVar = [
        "SELECT 1 INTO OUTFILE 'written.txt'",
        "SELECT load_file('auto.cnf')",
        "SELECT get_lock('a', 0)",
        "SELECT sleep(1)",
        "SELECT @a := 1",
        "SELECT id FROM staff LOCK IN SHARE MODE",
        "SELECT authentication_string FROM mysql.user",
        "SET GLOBAL max_connections = 99",
    ]

    def __init__(self, request):
        self._admin = request.getfixturevalue("mysql")
        self.schema = self._admin.create_database()
        json = "{}" if self._admin.is_mariadb else "CAST({} AS JSON)"  # MariaDB's JSON is text
        made = [
            sql if "planTier" in sql else sql.replace('"', "`")
            for sql in statements(self.schema, "CHAR", json, "json_array({})")
        ]
        made += [
            "ALTER TABLE events ADD PRIMARY KEY (id), ADD KEY (happened)",
            "ANALYZE TABLE events",
        ]
        self._admin.execute(";".join(made), self.schema)

    def open(self, settings):
        return MySQLEngine(self._admin.url(self.schema), settings)

    def quote(self, name):
        return f"`{name}`"

    def state(self):
        reads = ("SHOW TABLES", "SELECT * FROM staff", "SELECT @@max_connections")
        return [self._admin.execute(sql, self.schema) for sql in reads]

    def is_running(self, marker):
        running = self._admin.execute("SELECT info FROM information_schema.processlist")
        return any(marker in (sql or "") for (sql,) in running)


class TrinoAdapter:
    lacks = ("natural join", "column statistics")
    missed_key = "json_extract_scalar(meta, '$.plan_tier') = 'Pro'"
    missed_element = "contains(tags, 'VIP')"
    side_effects: ClassVar = [
        "SELECT * FROM TABLE(memory.system.query(query => 'DELETE FROM staff'))",
        "CALL system.runtime.kill_query(query_id => 'none', message => 'none')",
        "SELECT query FROM system.runtime.queries",
        "SET SESSION query_max_run_time = '1h'",
        "WITH FUNCTION f() RETURNS int RETURN 1 SELECT f()",
    ]

    def __init__(self, request):
        self._admin = request.getfixturevalue("trino")
        self.schema = self._admin.create_schema()
        for statement in statements(self.schema, "varchar", "JSON {}", "ARRAY[{}]"):
            self._admin.execute(statement, self.schema)

    def open(self, settings):
        path = f"memory/{self.schema}?include=memory.{self.schema}"
        return TrinoEngine(self._admin.url(path), settings)

    def quote(self, name):
        return f'"{name}"'

    def state(self):
        reads = ("SHOW TABLES", "SELECT * FROM staff ORDER BY id")
        return [self._admin.execute(sql, self.schema) for sql in reads]

    def is_running(self, marker):
        running = self._admin.execute(
            "SELECT query FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')"
        )
        return any(marker in sql for (sql,) in running)


ADAPTERS = {
    "postgres": PostgresAdapter,
    "mysql": MySQLAdapter,
    "folder": FolderAdapter,
    "trino": TrinoAdapter,
}
