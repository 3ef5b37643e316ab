"""Runs an analysis on a real engine, through a plain connection."""

from datetime import date

from tools.analysis.explain import Analysis, Change
from tools.results import Column, QueryResult
from tools.sql.schema.tables import Table, TableColumn

MARCH, MAY = ["2025-03-01", "2025-04-01"], ["2025-05-01", "2025-06-01"]


def table(name, columns, **keys):
    """`columns` is written as in CREATE TABLE: "id int, country text"."""
    described = []
    for column, type_ in (each.split(" ", 1) for each in columns.split(", ")):
        kind = "number" if type_.startswith(("int", "decimal", "double", "real")) else "text"
        described.append(TableColumn(column, column, type_, "time" if type_ == "date" else kind))
    return Table("main", name, name, f"main.{name}", "table", None, tuple(described), **keys)


class Engine:
    """`cursor` is a DB-API cursor. `queries` holds the SQL that was run."""

    def __init__(self, cursor, dialect, schema):
        self.cursor, self.dialect, self.schema = cursor, dialect, schema
        self.queries, self.most_rows = [], 10_000

    async def run(self, sql):
        self.queries.append(sql)
        self.cursor.execute(sql)
        rows = [[None if cell is None else str(cell) for cell in r] for r in self.cursor.fetchall()]
        return QueryResult(
            sql=sql,
            columns=[Column(name=each[0]) for each in self.cursor.description],
            rows=rows[: self.most_rows],
            truncated=len(rows) > self.most_rows,
        )

    async def first_level(self, sql):
        return await self.run(sql)

    sample = first_level

    async def inside(self, sql, without_value):
        return await self.run(sql)

    async def explain(self, measure, today=date(2025, 7, 1), **changed):
        arguments = {"table": "orders", "date_column": "day", "before": MARCH, "after": MAY}
        change = Change(measure=measure, **arguments | changed)
        return await Analysis(change, self.schema, self.dialect, today).run(self)
