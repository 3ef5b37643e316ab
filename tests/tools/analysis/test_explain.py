"""`explain_change` on real engines."""

import random
from contextlib import closing
from datetime import date
from decimal import Decimal

import duckdb
import psycopg2
import pytest
from langchain_core.tools import ToolException

from tests.tools.analysis.engines import MARCH, MAY, Engine, table
from tools.analysis.reporting.wording import describe
from tools.sql.schema import Schema
from tools.sql.schema.tables import ForeignKey

ORDERS = (
    "id int, day date, customer_id int, tag_id int, device varchar(20), coupon varchar(20), "
    "note varchar(20), email varchar(40), paid decimal(12,2), cost double precision"
)
CUSTOMERS = "id int, name varchar(20), country varchar(20)"
TAGS = "id int, tag varchar(20)"
TRIALS = "day date, plan varchar(20), source varchar(20), won int"
KEYS = (
    ForeignKey(("customer_id",), "customers", ("id",)),
    ForeignKey(("tag_id",), "tags", ("id",)),
)
SCHEMA = Schema(
    (
        table("orders", ORDERS, primary_key=("id",), foreign_keys=KEYS),
        table("customers", CUSTOMERS, primary_key=("id",)),
        table("tags", TAGS),  # its id is not unique
        table("trials", TRIALS),
    )
)
IVORY = "Côte d'Ivoire"


def statements():
    """In May, nine in ten mobile orders from one country are lost."""
    rng, orders, trials = random.Random(1), [], []
    countries = ["US", "US", "US", "US", "DE", "DE", IVORY, IVORY, "FR", None]
    for n in range(6000):
        month, customer, device = (3, 5)[n % 2], rng.randrange(11), rng.choice(["mobile", "web"])
        if month == 5 and customer in (6, 7) and device == "mobile" and rng.random() < 0.9:
            continue
        coupon = f"only{month}" if rng.random() < 0.002 else rng.choice([None, *"abcdefghijkl"])
        day, paid = f"2025-0{month}-{rng.randint(1, 31):02}", round(rng.uniform(10, 90), 2)
        who = (customer, 1, device, coupon, f"note {n}", f"{n % 3}@example.com")
        orders.append((n, day, *who, paid, rng.random() * 9))
    # Each plan converts better in May, but most trials are now on the plan that converts worse.
    groups = [(3, "pro", 800, 50), (3, "free", 200, 10), (5, "pro", 200, 55), (5, "free", 800, 12)]
    for month, plan, count, percent in groups:
        for n in range(count):
            source = ("ads", "search", "mail")[n % 3]
            trials.append((f"2025-0{month}-{n % 31 + 1:02}", plan, source, int(n % 100 < percent)))
    customers = [(n, f"person {n}", country) for n, country in enumerate(countries)]
    for name, columns, rows in (
        ("orders", ORDERS, orders),
        ("customers", CUSTOMERS, customers),
        ("tags", TAGS, [(1, "x"), (1, "y")]),
        ("trials", TRIALS, trials),
    ):
        yield f"CREATE TABLE {name} ({columns})"
        values = ("(" + ", ".join(map(literal, row)) + ")" for row in rows)
        yield f"INSERT INTO {name} VALUES {', '.join(values)}"


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def loaded(request):
    if request.param == "duckdb":
        connection = duckdb.connect(config={"threads": 1})
    else:
        connection = psycopg2.connect(request.getfixturevalue("postgres").create_database())
        connection.autocommit = True
    with closing(connection):
        cursor = connection.cursor()
        for statement in statements():
            cursor.execute(statement)
        yield cursor, request.param


@pytest.fixture
def engine(loaded):
    return Engine(*loaded, SCHEMA)


async def direct(engine, measure, period):
    sql = f"SELECT {measure} FROM orders WHERE day >= '{period[0]}' AND day < '{period[1]}'"
    return Decimal((await engine.run(sql)).rows[0][0])


def assert_adds_up(found):
    assert found.findings.dimensions
    for parts in filter(None, (*found.parts, found.inside)):
        assert sum(part.contribution for part in parts) == found.findings.change


def told(found):
    return describe(found, with_values=True)


async def test_it_finds_the_cause_through_a_foreign_key_and_looks_inside(engine):
    found = await engine.explain("sum(paid)")
    assert len(engine.queries) == 3
    assert (found.parts[0][0].dimension, found.parts[0][0].value) == ("customers.country", IVORY)
    assert found.findings.inside.part.value == "mobile"
    assert set(found.findings.dimensions) == {"customers.country", "device", "coupon"}
    assert found.findings.after == await direct(engine, "sum(paid)", MAY)
    assert f"accounts for {found.findings.cause.part.share:.1%}" in told(found)
    assert not found.findings.warnings
    assert_adds_up(found)


@pytest.mark.parametrize(
    ("measure", "kind"),
    [
        ("count(*)", "sum"),
        ("COUNT(coupon) AS used", "sum"),
        ("sum(cost)", "sum"),
        ("sum(paid) / 3 - 2 * sum(orders.cost)", "sum"),
        ("coalesce(sum(case when device = 'web' then paid end), 0)", "sum"),
        ("avg(paid)", "ratio"),
        ("100.0 * count(*) filter (where paid > 50) / nullif(count(*), 0)", "ratio"),
        ("avg(cost) filter (where device = 'web')", "ratio"),
        ("1 - sum(cost) / sum(paid)", "ratio"),
        ("case when sum(paid) = 0 then null else sum(cost) / sum(paid) end", "ratio"),
    ],
)
async def test_the_parts_add_up_to_what_the_engine_computes(engine, measure, kind):
    if engine.dialect == "mysql" and "filter" in measure:
        pytest.skip("MySQL has no FILTER to compare with")
    found = await engine.explain(measure)
    assert found.findings.kind == kind
    assert float(found.findings.before) == pytest.approx(
        float(await direct(engine, measure, MARCH))
    )
    assert_adds_up(found)


async def test_null_new_and_vanished_values_are_parts(engine):
    where = "coupon IS NULL OR coupon LIKE 'only%' -- a comment"
    found = await engine.explain("count(*)", dimensions=["Coupon"], where=where)
    statuses = {part.value: part.status for part in found.parts[0]}
    assert statuses == {None: None, "only3": "vanished", "only5": "new"}
    assert_adds_up(found)


async def test_a_truncated_result_only_makes_other_larger(engine):
    engine.most_rows = 7
    found = await engine.explain("sum(paid)", dimensions=["note", "coupon"])
    assert found.findings.before == await direct(engine, "sum(paid)", MARCH)
    assert [parts[-1].status for parts in found.parts] == ["other", "other"]
    assert_adds_up(found)


async def test_simpsons_paradox_is_named(engine):
    found = await engine.explain("avg(won)", table="trials")
    assert (found.findings.simpsons_paradox, found.findings.cause.effect) == ("plan", "mix")
    assert (found.findings.mix, found.findings.rate) == (Decimal("-0.249"), Decimal("0.035"))
    assert "Simpson's paradox" in told(found)


async def test_noise_and_an_even_change_name_no_cause(engine):
    where = "customers.country IN ('US', 'DE', 'FR')"
    noise = await engine.explain("sum(paid)", where=where)
    even = await engine.explain(
        "sum(paid)", where=f"{where} AND (day < '2025-05-01' OR id % 4 = 1)"
    )
    assert (noise.findings.verdict, noise.findings.cause) == ("within_noise", None)
    assert (even.findings.verdict, even.findings.cause) == ("spread_evenly", None)


@pytest.mark.parametrize("measure", ["count(distinct customer_id)", "max(paid)"])
async def test_a_measure_that_does_not_add_up_says_so(engine, measure):
    found = await engine.explain(measure)
    assert found.findings.after == await direct(engine, measure, MAY)
    assert "do not add up" in told(found)


async def test_warnings_about_the_periods(engine):
    found = await engine.explain("count(*)", after=["2025-05-01", "2025-07-01"])
    assert "31 days, then 61 days" in told(found)
    assert "data may be missing" in told(found)
    assert "unfinished" in told(await engine.explain("count(*)", today=date(2025, 5, 31)))
    for measure in ("sum(paid)", "avg(paid)", "max(paid)"):
        for where in ("day < '2025-04-01'", "paid < 0"):
            assert (await engine.explain(measure, where=where)).findings.verdict == "no_data"


async def test_a_large_change_is_never_put_down_to_noise():
    columns = "day date, region varchar(20), paid decimal(12,2)"
    with duckdb.connect() as connection:
        engine = Engine(connection, "duckdb", Schema((table("orders", columns),)))

        async def explained(measure, rows):
            connection.execute(f"CREATE OR REPLACE TABLE orders ({columns})")
            connection.execute(f"INSERT INTO orders {rows}")
            return await engine.explain(measure)

        few = await explained(
            "count(*)",
            "SELECT if(n < 96, DATE '2025-03-01', DATE '2025-05-01') + n::int % 31, "
            "'r' || n % 3, 1 FROM range(171) t(n)",
        )
        assert few.findings.verdict == "inconclusive"
        assert "(21.9%)" in told(few) and "within the noise" not in told(few)

        # A row for each day and region. The regions differ far more than the days do.
        for factor, verdict in ((0.781, "spread_evenly"), (1.001, "within_noise")):
            for measure in ("sum(paid)", "avg(paid)"):
                daily = await explained(
                    measure,
                    f"SELECT opens + d::int, 'r' || r, level * (950 + d * 37 % 100) / r ** 1.5 "
                    "FROM range(31) a(d), range(1, 6) b(r), (VALUES (DATE '2025-03-01', 1), "
                    f"(DATE '2025-05-01', {factor})) c(opens, level)",
                )
                assert daily.findings.verdict == verdict


async def test_a_few_totals_are_not_called_noise(engine):
    found = await engine.explain("sum(paid)", where="id < 20")
    assert found.findings.verdict == "untested"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": "order"}, "Nearest: orders"),
        ({"measure": "sum(payd)"}, "Nearest: paid"),
        ({"measure": "paid"}, "must be an aggregate"),
        ({"measure": "sum(paid); select 1"}, "one SQL expression"),
        ({"measure": "sum(paid) over ()"}, "window"),
        ({"where": "1 = 1) OR (1 = 1"}, "does not parse"),
        ({"where": "sum(paid) > 1"}, "aggregate"),
        ({"date_column": "device"}, "Columns that are: day"),
        ({"dimensions": ["email"]}, "sensitive"),
        ({"dimensions": ["tags.tag"]}, "not a column"),
        ({"before": ["March"]}, "first day after"),
        ({"before": MAY, "after": MARCH}, "must end before"),
    ],
)
async def test_a_wrong_argument_says_how_to_mend_it(arguments, message):
    with pytest.raises(ToolException, match=message):
        await Engine(None, "postgres", SCHEMA).explain(**{"measure": "sum(paid)"} | arguments)
