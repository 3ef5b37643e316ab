from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.strategies import displayed_results, quick, result_of
from tools.presentation.cells import readable_rows


def read(column, cells, form=None, language="en"):
    result = result_of(column, [(cell,) for cell in cells.split("|")])
    if form:
        result = result_of(column, result.rows, formats={column.lstrip("#"): form})
    return "|".join(text for [text] in readable_rows(result, language))


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("#revenue", "1097163.000000000000", "1,097,163.00"),
        ("#avg", "1234.5678901234|-7", "1,234.57|-7.00"),
        ("#paid", "1097163|2026", "1,097,163|2,026"),
        ("#orders", "2026", "2,026"),
        ("#revenue_per_year", "2000", "2,000"),
        ("#total", "12345678901234567890.125", "12,345,678,901,234,567,890.13"),
        ("#rate", "1.0825|0.9", "1.0825|0.9000"),
        ("#share", "0.123456789|0.0456789", "0.123|0.046"),
        ("#x", "25.333333|0.00004|0.99996|99.9991", "25.33|0.00004|0.99996|99.999"),
        ("#score", "41.2512345|41.2534567", "41.251|41.253"),
        ("#x", "0.30000000000000004|NaN|-Infinity", "0.300|NaN|-Infinity"),
        ("#price", "$1,250.00", "$1,250.00"),
        ("#latitude", "40.712776", "40.712776"),
        ("#year", "2026", "2026"),
        ("#founded", "1998|2011", "1998|2011"),
        ("#month", "202606", "202606"),
        ("#customer_id", "1234567", "1234567"),
        ("#paperid", "1234567", "1234567"),
        ("#订单编号", "1234567", "1234567"),
        ("@month", "2026-06-01 00:00:00-04", "2026-06"),
        ("@m", "2026-01-01 00:00:00-05|2026-06-01 00:00:00-04", "2026-01|2026-06"),
        ("@month", "2026-06-01 00:00:00.000 America/New_York", "2026-06"),
        ("@quarter", "2026-04-01|2026-07-01", "2026-Q2|2026-Q3"),
        ("@year", "2026-01-01 00:00:00", "2026"),
        ("@hired", "2026-06-01", "2026-06-01"),
        ("@due_date", "2026-06-01|2026-07-01", "2026-06-01|2026-07-01"),
        ("@week", "2026-06-01 00:00:00+08|2026-06-08 00:00:00+08", "2026-06-01|2026-06-08"),
        ("@at", "2026-06-01 14:30:59.987+02|infinity", "2026-06-01 14:30:59|infinity"),
        ("@at", "0000-00-00|0044-03-15 BC", "0000-00-00|0044-03-15 BC"),
        (
            "@at",
            "2026-11-01 01:30:00-04|2026-11-01 01:30:00-05",
            "2026-11-01 01:30:00 -04|2026-11-01 01:30:00 -05",
        ),
        ("~age", "904 days 11:58:58.074029|904 11:58:58.074", "904 d 12 h|904 d 12 h"),
        ("~age", "23:59:50|00:59:59.9|00:00:00.25|00:00:00", "1 d|1 h|0.25 s|0 s"),
        ("~age", "-1 days +02:00:00|-1 02:00:00.000|49:00:00", "-22 h|-1 d 2 h|2 d 1 h"),
        (
            "~age",
            "1 year 2 mons 3 days|1-2|2 mons 3 days|3 years",
            "1 y 2 mo|1 y 2 mo|2 mo 3 d|3 y",
        ),
        ("?open", "t|f|true|false", "yes|no|yes|no"),
        ("gender", "f|f", "f|f"),
        ("code", "0012345|1000000", "0012345|1000000"),
    ],
)
def test_values_read_well_with_no_instruction(column, cells, expected):
    assert read(column, cells) == expected


@pytest.mark.parametrize(
    ("form", "cells", "expected"),
    [
        ("percent", "0.125|-0.5|1", "12.5%|-50.0%|100.0%"),
        ("percent", "0.99996|0.00004", "99.996%|0.004%"),
        ("percent:0", "0.126", "13%"),
        ("currency:EUR", "1234.5|-0.004", "€1,234.50|-€0.004"),
        ("currency:jpy", "1234.5", "¥1,235"),
        ("currency:CHF", "5", "CHF 5.00"),
        ("number:1", "1234.25|7", "1,234.3|7.0"),
        ("currency:EURO", "1234", "1,234"),
    ],
)
def test_formats(form, cells, expected):
    assert read("#x", cells, form) == expected


def test_separators_are_those_of_the_language():
    assert read("#x", "753997.5", "currency:EUR", "es") == "753.997,50 €"


@quick(200)
@given(st.lists(st.decimals(-(10**12), 10**12, places=9), min_size=1, max_size=4))
def test_no_number_is_rounded_into_a_misleading_one(numbers):
    texts = read("#x", "|".join(f"{each:f}" for each in numbers)).split("|")
    for number, text in zip(numbers, texts, strict=True):
        assert abs(Decimal(text.replace(",", "")) - number) <= abs(number) * Decimal("0.06")


@quick()
@given(displayed_results())
def test_any_result_keeps_its_nulls_and_its_shape(result):
    for raw, row in zip(result.rows, readable_rows(result, "zh"), strict=bool(result.columns)):
        assert [cell is None for cell in raw] == [cell is None for cell in row]
