from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.tools import ToolException

from tools.calculator import Calculate, calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("12345678901234567890.123456789 * 10", "123456789012345678901.234567890"),
        ("2^100", "1267650600228229401496703205376"),
        ("1/3", "0." + "3" * 30),
        ("200 * 15%", "30.00"),
        ("15% of 200", "30.00"),
        ("100 * (1 + 5%) ** 2", "110.2500"),
        ("(10 + 5)% * 200", "30.00"),
        ("17 % 5", "2"),
        ("-7 // 2", "-4"),
        ("-2 ** 2", "-4"),
        ("（$1,800.50 − 1,500）× ２ =", "601.00"),
        ("10²", "100"),
        ("round(2.675, 2)", "2.68"),
        ("round(1250, -2)", "1300"),
        ("floor(1/3 * 3) + 100/3 * 3 // 1 + (100/3 * 3) % 1", "101"),
        ("ceil(log2(8))", "3"),
        ("round(2.5 / 3 * 3)", "3"),
        ("max(1,200,300)", "300"),
        ("round(mean(100,200,600),1)", "300.0"),
        ("mean([1, 2, 6])", "3"),
        ("SQRT(16) + log(8, 2)", "7"),
        ("sin(pi)", "0.0"),
        ("1e3 + 007", "1007"),
    ],
)
async def test_results(expression, result):
    assert await Calculate().ainvoke({"expression": expression}) == result


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("9**9**9", "too large"),
        ("0.1 ** 1e9", "too large or small"),
        ("1e999999999", "too large"),
        ("factorial(10**9)", "too large"),
        ("(" * 31 + "1" + ")" * 31, "nested"),
        ("-" * 1900 + "1", "nested"),
        ("1+" * 1001 + "1", "longer"),
        ("1/0", "zero"),
        ("sqrt(-1)", "undefined"),
        ("ln(0)", "undefined"),
        ("round(1,234.5, 1)", "separators"),
        ("round(1,800/7)", "separators"),
        ("log(1,500)", "separators"),
        ("__import__('os').getcwd()", "not an expression"),
        ("(1).real", "not an expression"),
        ("", "not an expression"),
    ],
)
def test_refusals(expression, said):
    with pytest.raises(ToolException, match=said):
        calculate(expression)


amounts = st.decimals(-(10**20), 10**20, places=6)


@settings(derandomize=True, deadline=None)
@given(amounts, amounts, amounts)
def test_sums_and_products_are_exact(a, b, c):
    result = calculate(f"({a:f}) * ({b:f}) - ({c:f})")
    assert Fraction(Decimal(result)) == Fraction(a) * Fraction(b) - Fraction(c)


pieces = st.sampled_from(
    [*"0123456789.,+-*/%^() e[]'", "**", "round(", "log(", "sum(", "tan(", "1e150"]
)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(pieces, max_size=12).map("".join))
def test_anything_gives_a_number_or_a_tool_error(expression):
    try:
        result = calculate(expression)
    except ToolException as error:
        assert str(error).endswith(".")
    else:
        assert Decimal(result).is_finite()
