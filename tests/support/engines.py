"""Each engine's set-up for the contract suite in tests/tools/sql/test_contract.py.

An adapter loads `TABLES` and `VIEWS` into a new schema, and has:

    schema          that schema's name, as a profile's rules write it
    open(settings)  a new Engine whose short names lead to that schema
    quote(name)     the name as the engine's SQL quotes it
    state()         a value that changes if anything is written
    is_running(m)   whether a query that holds the marker `m` runs on the server
    side_effects    the engine's own ways to write, lock, wait, or read files and credentials
    lacks           those of "views", "natural join" and "information_schema" that it lacks
"""

from typing import ClassVar

from tools.sql.mysql.engine import MySQLEngine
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


def statements(schema):
    for name, (columns, rows) in TABLES.items():
        yield f"CREATE TABLE {name} ({columns})"
        yield f"INSERT INTO {name} VALUES {rows}"
    for name, query in VIEWS.items():
        yield f"CREATE VIEW {name} AS {query.format(schema=schema)}"


class MySQLAdapter:
    lacks = ()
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
        self._admin.execute(";".join(statements(self.schema)).replace('"', "`"), self.schema)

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
    lacks = ("natural join",)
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
        for statement in statements(self.schema):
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


ADAPTERS = {"mysql": MySQLAdapter, "trino": TrinoAdapter}
