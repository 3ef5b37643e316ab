"""Exact decimal arithmetic. An expression is parsed, and never run as Python code."""

import ast
import decimal
import math
import operator
import re
import statistics
import unicodedata
from collections.abc import Callable
from decimal import Decimal

from langchain_core.tools import ArgsSchema, ToolException
from pydantic import BaseModel, Field

from tools.async_tool import AsyncTool

_MOST_CHARS = 2000
_MOST_DEPTH = 30
_MOST_DIGITS = 200  # of any value along the way; whatever fits in them is exact
_SHOWN_DIGITS = 30  # of a result that had to be rounded

_PI = Decimal("3.14159265358979323846264338327950288419716939937510")
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "π": "pi", "^": "**"} | dict.fromkeys("$€£¥"))
# A sign of per cent, unless an operand follows: 15% * 80, but 17 % 5.
_PER_CENT = re.compile(r"(?<=[\d.)])\s*%(?!\s*[\w.(])")
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")


def _settled(value: Decimal) -> Decimal:
    """Rounds away the error in the last digits, so that floor(1/3 * 3) is 1."""
    if not decimal.getcontext().flags[decimal.Inexact]:
        return value
    return decimal.Context(max(_MOST_DIGITS - 20, value.adjusted() + 10)).plus(value)


def _floor(value: Decimal) -> Decimal:
    return _settled(value).to_integral_value(decimal.ROUND_FLOOR)


def _round(value: Decimal, places: Decimal = Decimal()) -> Decimal:
    return _settled(value).quantize(Decimal(1).scaleb(-int(places)), decimal.ROUND_HALF_UP)


def _factorial(value: Decimal) -> Decimal:
    if value != int(value) or value < 0:
        raise decimal.InvalidOperation
    if value > _MOST_DIGITS:
        raise decimal.Overflow
    return +Decimal(math.factorial(int(value)))


def _through_float(function: Callable[[float], float]) -> Callable[[Decimal], Decimal]:
    def approximate(value: Decimal) -> Decimal:
        decimal.getcontext().flags[decimal.Inexact] = True
        return Decimal(repr(round(function(float(value)), 14)))

    return approximate


_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda a, b: _floor(a / b),
    ast.Mod: lambda a, b: _settled(a) - _settled(b * _floor(a / b)),
    ast.Pow: operator.pow,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "abs": abs,
    "round": _round,
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "sqrt": Decimal.sqrt,
    "pow": operator.pow,
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "log": lambda x, base=None: x.ln() / (1 if base is None else base.ln()),
    "log10": Decimal.log10,
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "factorial": _factorial,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values, Decimal()),
    **dict.fromkeys(("mean", "avg"), lambda *values: sum(values, Decimal()) / len(values)),
    "median": lambda *values: statistics.median(values),
    **{name: _through_float(getattr(math, name)) for name in ("sin", "cos", "tan")},
}
_ALLOWED = f"Use numbers, + - * / // % ^, 15%, pi, e and {', '.join(_FUNCTIONS)}."


class _Arguments(BaseModel):
    expression: str = Field(description="Such as (1800 - 1500) / 1500 or 200 * 15%")


class Calculate(AsyncTool):
    """The tool with which the model does exact arithmetic."""

    name: str = "calculate"
    description: str = "Work out an arithmetic expression exactly."
    args_schema: ArgsSchema | None = _Arguments

    async def _arun(self, expression: str) -> str:
        return calculate(expression)


def calculate(expression: str) -> str:
    if len(expression) > _MOST_CHARS:
        raise ToolException(f"The expression is longer than {_MOST_CHARS:,} characters.")
    traps = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow]
    context = decimal.Context(_MOST_DIGITS, Emin=-_MOST_DIGITS, Emax=_MOST_DIGITS - 1, traps=traps)
    source = _as_python(expression)
    try:
        with decimal.localcontext(context) as context:
            value = _value(ast.parse(source, mode="eval").body, source)
            if not value.is_finite():
                raise decimal.InvalidOperation
            if context.flags[decimal.Inexact]:
                context.prec = max(_SHOWN_DIGITS, value.adjusted() + 10)
                value = value.normalize() if len(value.as_tuple().digits) > context.prec else value
            return f"{value if value else abs(value):f}"
    except ZeroDivisionError:
        raise ToolException("Division by zero.") from None
    except (decimal.Overflow, decimal.Underflow, OverflowError):
        raise ToolException(f"A value is too large or small: over {_MOST_DIGITS} digits.") from None
    except ArithmeticError:
        raise ToolException("The result is undefined, as for 0/0 or the root of -1.") from None
    except (RecursionError, MemoryError):
        raise ToolException("The expression is nested too deeply.") from None
    except (SyntaxError, ValueError, TypeError):
        raise ToolException(
            f"That is not an expression that can be worked out. {_ALLOWED}"
        ) from None


def _as_python(expression: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", expression)  # or 10² would become 102
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).lower().split())
    text = re.sub(r"(?<![\w.,])0+(?=\d)", "", text)  # Python refuses 007
    text = re.sub(r"\bmath\.", "", text)
    text = re.sub(r"%\s*of\b", "% *", text).strip("= ")
    depth = deepest = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        deepest = max(deepest, depth)
    if deepest > _MOST_DEPTH:
        raise ToolException(f"The expression is nested too deeply: over {_MOST_DEPTH} brackets.")
    # Between a function's brackets, 1,200 could as well be two arguments.
    if re.search(r"[a-z]\w*\s*\(", text):
        in_first_argument = re.search(rf"\b(?:round|log) ?\([^(),]*{_GROUPED.pattern}", text)
        if in_first_argument or (re.search(r"\d, ", text) and _GROUPED.search(text)):
            raise ToolException("Write numbers without thousands separators inside a function.")
    else:
        text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    return _PER_CENT.sub(".per_cent", re.sub(r"([\d.]+)(?=\s*%(?!\s*[\w.(]))", r"(\1)", text))


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(int() | float()) if not isinstance(node.value, bool):
            return +Decimal(source.encode()[node.col_offset : node.end_col_offset].decode())
        case ast.Name("pi"):
            decimal.getcontext().flags[decimal.Inexact] = True
            return _PI
        case ast.Name("e"):
            return Decimal(1).exp()
        case ast.Attribute(value, "per_cent"):
            return _value(value, source) / 100
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _value(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            if len(arguments) == 1 and isinstance(arguments[0], ast.List | ast.Tuple):
                arguments = arguments[0].elts
            return _FUNCTIONS[name](*(_value(each, source) for each in arguments))
    raise ValueError
