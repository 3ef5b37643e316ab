"""Writes the SQL that splits a measure by many dimensions in one scan, and reads its result."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal, InvalidOperation

from langchain_core.tools import ToolException
from sqlglot import exp

from tools.analysis.fetching.fragments import column_of, parse_fragment
from tools.analysis.fetching.measure import Summand, Terms, classify
from tools.analysis.fetching.periods import Period
from tools.analysis.fetching.rows import RowSource, SourceColumn
from tools.analysis.fetching.totals import Breakdown, Segment, Sums
from tools.results import Cell, QueryResult

Sizes = Mapping[
    SourceColumn, int | None
]  # about how many values each dimension has, if that is known

SAMPLE_ROWS = 5000
MOST_VALUES = 300  # of one dimension; the smaller ones are counted as "other"
_MOST_GROUPS = 2048  # of one grouping, so that its sums stay in memory
_LAST = "MAX(moment)"


class Queries:
    """The queries for one call of `explain_change`."""

    def __init__(
        self,
        source: RowSource,
        measure: str,
        filters: Sequence[str],
        date: SourceColumn,
        periods: tuple[Period, Period],
        dialect: str,
    ) -> None:
        self._source, self._date, self._periods, self._dialect = source, date, periods, dialect
        self._filters = [parse_fragment(each, "where", source, dialect) for each in filters]
        parsed = parse_fragment(measure, "measure", source, dialect)
        self.measure_fields = list(parsed.fields.values())
        # The innermost query names the measure's columns c0, c1, and so on.
        for column in list(parsed.tree.find_all(exp.Column)):
            number = list(parsed.fields).index((column.table, column.name))
            column.replace(exp.column(f"c{number}"))
        self.measure, self.alias = classify(parsed.tree), parsed.alias
        x, d = self.measure.numerator, self.measure.denominator
        self._terms = [[(term.factor, self._sum(term)) for term in terms] for terms in (x, d)]
        self._products = [self._product(*pair) for pair in ((x, x), (x, d), (d, d))]
        needed = [sql for _, sql in (*self._terms[0], *self._terms[1], *self._products)]
        if not x:
            needed.append(self._sql(self.measure.tree))
        self._aggregates = list(dict.fromkeys(["COUNT(*)", _LAST, *needed]))

    def sample(self, fields: Sequence[SourceColumn]) -> str:
        """Counts each field's values, and then its different values, in the table's first rows."""
        labels = [field.column.label for field in fields if not field.key]
        labels += [label for field in fields if field.key for label in field.key.columns]
        first = f"SELECT {', '.join(dict.fromkeys(labels))} FROM {self._from([])}"
        counts = [
            f"COUNT({self._column(field)}) AS n{n}, COUNT(DISTINCT {self._column(field)}) AS v{n}"
            for n, field in enumerate(fields)
        ]
        rows = self._from(fields, f"({first} LIMIT {SAMPLE_ROWS})")
        return f"SELECT {', '.join(counts)} FROM {rows}"

    def breakdown(self, fields: Sizes, within: tuple[SourceColumn, Cell] | None = None) -> str:
        """One row for the whole, then one for each value of each field, the largest first.

        Both periods of a value are in one row, and "other" is later taken from the whole. So a
        result that is cut short loses only small values, and every sum stays right.
        """
        names = [f"d{n}" for n in range(len(fields))]
        groups = self._groups(list(fields.values()))
        # The dimension -1 is the whole, which the last group gives.
        lookup = [f"SELECT -1 AS dim, {len(groups) - 1} AS grp"]
        lookup += [f"SELECT {n}, {at}" for at, group in enumerate(groups) for n in group]
        keys = [f"CASE WHEN dim = {n} THEN {name} END" for n, name in enumerate(names)]
        pivots = [
            f"{'SUM' if self.measure.numerator and sql != _LAST else 'MAX'}"
            f"(CASE WHEN {test} THEN m{n} END) AS {prefix}{n}"
            for prefix, test in (("b", "NOT is_after"), ("a", "is_after"))
            for n, sql in enumerate(self._aggregates)
        ]
        kept = [f"{key} AS {name}" for key, name in zip(keys, names, strict=True)]
        text = "CHAR" if self._dialect == "mysql" else "VARCHAR"
        cases = " ".join(f"WHEN {n} THEN CAST({name} AS {text})" for n, name in enumerate(names))
        n = self._aggregates.index(self._size())
        order = ", ".join([f"ABS(COALESCE(b{n}, 0)) + ABS(COALESCE(a{n}, 0)) DESC", *names])
        sums = ", ".join(f"{prefix}{n}" for prefix in "ba" for n in range(len(self._aggregates)))
        positions = ", ".join(str(n + 1) for n in range(len(names) + 1))
        return (
            f"SELECT dim, val, {sums} FROM (\n"
            f"SELECT dim, {f'CASE dim {cases} END' if names else 'NULL'} AS val, {sums},\n"
            f"  ROW_NUMBER() OVER (PARTITION BY dim ORDER BY {order}) AS place FROM (\n"
            f"SELECT {', '.join(['dim', *kept])},\n  {', '.join(pivots)} FROM (\n"
            f"{self._grouped(groups, self._rows(list(fields), within))}\n"
            f") AS sums JOIN ({' UNION ALL '.join(lookup)}) AS dims ON sums.grp = dims.grp\n"
            f"GROUP BY {positions}\n"
            f") AS pivoted\n) AS ranked WHERE place <= {MOST_VALUES} ORDER BY place, dim"
        )

    def read(self, result: QueryResult, fields: Sequence[SourceColumn]) -> Breakdown:
        total = Segment(None, self._sums({}), self._sums({}))
        dimensions: dict[str, list[Segment]] = {field.name: [] for field in fields}
        last_days: tuple[Cell, Cell] = (None, None)
        if result.truncated and not result.rows:
            raise ToolException("The limit on the size of results left no row to analyse.")
        width = len(self._aggregates)
        for number, value, *cells in result.rows:
            before = dict(zip(self._aggregates, cells[:width], strict=True))
            after = dict(zip(self._aggregates, cells[width:], strict=True))
            segment = Segment(value, self._sums(before), self._sums(after))
            if (index := int(_number(number))) < 0:
                total, last_days = segment, (before[_LAST], after[_LAST])
            else:
                dimensions[fields[index].name].append(segment)
        breakdown = Breakdown(total, dimensions, last_days)
        return breakdown.reconciled() if self.measure.kind == "sum" else breakdown

    def _groups(self, sizes: Sequence[int | None]) -> list[list[int]]:
        """The dimensions, by number, that are grouped together.

        Adding a row to its groups' sums is most of the engine's work. So dimensions with few values
        share a grouping, from which each is rolled up. Only sums can be rolled up.
        """
        if not (self.measure.numerator and sizes):
            return [*([n] for n in range(len(sizes))), []]
        # The sample may have missed some values, and has not counted NULL.
        counts = [_MOST_GROUPS if size is None else max(size + 1, 4) for size in sizes]
        groups: list[list[int]] = []
        for n in sorted(range(len(counts)), key=counts.__getitem__):
            if groups and math.prod(counts[each] for each in (*groups[-1], n)) <= _MOST_GROUPS:
                groups[-1].append(n)
            else:
                groups.append([n])
        return groups

    def _grouped(self, groups: Sequence[Sequence[int]], rows: str) -> str:
        names = [f"d{n}" for group in groups for n in group]
        grouping = ", ".join(["is_after", *names])
        if len(groups) == 1:
            number = "0 AS grp"
        elif self._dialect == "mysql":
            # MySQL has no GROUPING SETS. Each row is paired with each group's number instead.
            numbers = " UNION ALL ".join(f"SELECT {at} AS grp" for at in range(len(groups)))
            keys = [
                f"CASE WHEN grp = {at} THEN r.d{n} END AS d{n}"
                for at, group in enumerate(groups)
                for n in group
            ]
            kept = ["is_after", "moment", *(f"c{n}" for n in range(len(self.measure_fields)))]
            rows = (
                f"SELECT {', '.join(['grp', *keys, *kept])} FROM ({rows}) AS r "
                f"CROSS JOIN ({numbers}) AS numbers"
            )
            number, grouping = "grp", f"grp, {grouping}"
        else:
            cases = (f"WHEN GROUPING(d{g[0]}) = 0 THEN {at}" for at, g in enumerate(groups[:-1]))
            number = f"CASE {' '.join(cases)} ELSE {len(groups) - 1} END AS grp"
            sets = (", ".join(["is_after", *(f"d{n}" for n in group)]) for group in groups)
            grouping = f"GROUPING SETS (({'), ('.join(sets)}))"
        sums = [f"{sql} AS m{n}" for n, sql in enumerate(self._aggregates)]
        listed = ", ".join([number, *names, "is_after", *sums])
        return f"SELECT {listed} FROM (\n{rows}\n) AS measured GROUP BY {grouping}"

    def _rows(
        self, fields: Sequence[SourceColumn], within: tuple[SourceColumn, Cell] | None
    ) -> str:
        moment = self._column(self._date)
        ranges = " OR ".join(
            f"({moment} >= DATE '{period.start}' AND {moment} < DATE '{period.end}')"
            for period in self._periods
        )
        conditions, used = [f"({ranges})"], [self._date, *self.measure_fields, *fields]
        for each in self._filters:
            conditions.append(self._sql(each.tree))
            used += each.fields.values()
        if within:
            conditions.append(self._equals(*within))
            used.append(within[0])
        columns = [
            # A planner knows that a condition has two values, which it cannot know of a CASE.
            f"({moment} >= DATE '{self._periods[1].start}') AS is_after",
            f"{moment} AS moment",
            *(f"{self._column(field)} AS d{n}" for n, field in enumerate(fields)),
            *(f"{self._summable(field)} AS c{n}" for n, field in enumerate(self.measure_fields)),
        ]
        where = "\n  AND ".join(conditions)
        return f"SELECT {', '.join(columns)}\nFROM {self._from(used)}\nWHERE {where}"

    def _from(self, fields: Iterable[SourceColumn], rows: str | None = None) -> str:
        table = self._source.table
        own = self._sql(exp.to_identifier(table.name, quoted=True))
        parts = [f"{rows or table.label} AS {own}"]
        for field in {field.alias: field for field in fields}.values():
            if key := field.key:
                alias = self._sql(exp.to_identifier(field.alias, quoted=True))
                pairs = zip(key.columns, key.references, strict=True)
                on = " AND ".join(f"{own}.{left} = {alias}.{right}" for left, right in pairs)
                parts.append(f"LEFT JOIN {field.table.label} AS {alias} ON {on}")
        return " ".join(parts)

    def _equals(self, field: SourceColumn, value: Cell) -> str:
        column = self._column(field)
        if value is None:
            return f"{column} IS NULL"
        if self._dialect == "trino":  # the others read a quoted value as the column's type
            column = f"CAST({column} AS VARCHAR)"
        return f"{column} = {self._sql(exp.Literal.string(value))}"

    def _summable(self, field: SourceColumn) -> str:
        """PostgreSQL prints money with a symbol, and cannot cast it to a floating-point number."""
        column = self._column(field)
        return f"CAST({column} AS NUMERIC)" if field.column.type == "money" else column

    def _column(self, field: SourceColumn) -> str:
        return self._sql(column_of(field))

    def _sql(self, node: exp.Expr) -> str:
        # MySQL runs some comments as SQL.
        return node.sql(dialect=self._dialect, comments=False)

    def _size(self) -> str:
        """The aggregate that decides which values are too small to fetch."""
        x = self.measure.numerator
        return self._sum(x[0]) if self.measure.kind == "sum" else "COUNT(*)"

    def _sum(self, term: Summand) -> str:
        if term.is_count:
            return f"COUNT({'*' if isinstance(term.value, exp.Literal) else self._sql(term.value)})"
        # PostgreSQL would add up single-precision numbers in single precision.
        types = (self.measure_fields[int(c.name[1:])] for c in term.value.find_all(exp.Column))
        if any(re.fullmatch("real|float4?", field.column.type, re.I) for field in types):
            return f"SUM({self._double(term)})"
        return f"SUM({self._sql(term.value)})"

    def _double(self, term: Summand) -> str:
        return self._sql(exp.Cast(this=term.value.copy(), to=exp.DataType.build("double")))

    def _product(self, left: Terms, right: Terms) -> tuple[float, str]:
        """The sum over the rows of left times right, as a factor and an aggregate."""
        if not right:
            return 0, "COUNT(*)"
        if len(left) == len(right) == 1:
            factor = float(left[0].factor * right[0].factor)
            if right[0].is_count and (left == right or isinstance(right[0].value, exp.Literal)):
                return factor, self._sum(left[0])
            if left == right and self._dialect == "postgres":  # its cast is slow, so cast once
                return factor, f"SUM(POWER({self._double(left[0])}, 2))"
            return factor, f"SUM({self._double(left[0])} * {self._double(right[0])})"
        first, second = (
            " + ".join(f"{float(t.factor)} * COALESCE({self._double(t)}, 0)" for t in terms)
            for terms in (left, right)
        )
        return 1, f"SUM(({first}) * ({second}))"

    def _sums(self, cells: Mapping[str, Cell]) -> Sums:
        rows = int(_number(cells.get("COUNT(*)")))
        if not self.measure.numerator:
            cell = cells.get(self._aggregates[-1])
            value = _number(cell)
            is_null = cell is None and self.measure.kind == "other"
            return Sums(rows, value, xx=float(value), is_null=is_null)
        x, d = (
            sum((factor * _number(cells.get(sql)) for factor, sql in terms), Decimal(0))
            for terms in self._terms
        )
        xx, xd, dd = (factor * float(_number(cells.get(sql))) for factor, sql in self._products)
        return Sums(rows, x, d, xx, xd, dd)


def _number(cell: Cell) -> Decimal:
    try:
        if (number := Decimal(cell or 0)).is_finite():
            return number
    except InvalidOperation:
        pass
    raise ToolException(
        "`measure` must give a finite number. Convert durations to seconds, and leave out NaN "
        "and infinite values with `where`."
    )
