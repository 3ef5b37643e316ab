"""Works out whether a measure is a sum, a ratio of sums, or something that does not add up."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from langchain_core.tools import ToolException
from sqlglot import exp

from tools.analysis.findings import MeasureKind


class Summand(NamedTuple):
    """`factor` times the sum of `value` over the rows."""

    factor: Decimal
    value: exp.Expr
    is_count: bool = False  # the value is 1 or NULL


Terms = tuple[Summand, ...]


@dataclass(frozen=True)
class Measure:
    """A measure's kind. A sum has a numerator, and a ratio has a denominator too."""

    kind: MeasureKind
    tree: exp.Expr
    numerator: Terms = ()
    denominator: Terms = ()


class _Quotient(NamedTuple):
    numerator: Terms
    denominator: Terms = ()


def classify(tree: exp.Expr) -> Measure:
    # sqlglot does not know every engine's aggregates, so an unknown function may be one.
    if not tree.find(exp.AggFunc, exp.Anonymous):
        raise ToolException("`measure` must be an aggregate, such as sum(paid) or count(*).")
    core = _unwrap(tree)
    while isinstance(core, exp.Round):
        core = _unwrap(core.this)
    if form := _quotient(core):
        return Measure("ratio" if form.denominator else "sum", tree, *form)
    count = core.this if isinstance(core, exp.Filter) else core
    distinct = isinstance(count, exp.Count) and isinstance(count.this, exp.Distinct)
    return Measure(
        "distinct" if distinct or isinstance(count, exp.ApproxDistinct) else "other", tree
    )


def _unwrap(node: exp.Expr) -> exp.Expr:
    """Removes what only guards against NULL, division by zero or integer division."""
    while (
        isinstance(node, exp.Paren)
        or (isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES))
        or (isinstance(node, exp.Nullif) and _constant(node.expression) == 0)
        or (isinstance(node, exp.Coalesce) and all(_constant(e) == 0 for e in node.expressions))
    ):
        node = node.this
    return node


def _constant(node: exp.Expr) -> Decimal | None:
    node = _unwrap(node)
    return Decimal(node.to_py()) if node.is_number else None


def _quotient(node: exp.Expr) -> _Quotient | None:
    node = _unwrap(node)
    if isinstance(node, exp.Neg):
        return _scaled(_quotient(node.this), Decimal(-1))
    if isinstance(node, exp.Case):
        return _guarded_ratio(node)
    if not isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _aggregate(node)
    left, right = _quotient(node.left), _quotient(node.right)
    left_number, right_number = _constant(node.left), _constant(node.right)
    if isinstance(node, exp.Mul):
        return _scaled(left, right_number) or _scaled(right, left_number)
    if isinstance(node, exp.Div):
        if left and right and not left.denominator and not right.denominator:
            return _Quotient(left.numerator, right.numerator)
        return _scaled(left, 1 / right_number) if right_number else None
    sign = Decimal(-1 if isinstance(node, exp.Sub) else 1)
    # A constant beside a ratio, as in 1 - a / b, is that many times b / b.
    if left_number is not None and right and right.denominator:
        left = _scaled(_Quotient(right.denominator, right.denominator), left_number)
    if right_number is not None and left and left.denominator:
        right = _scaled(_Quotient(left.denominator, left.denominator), right_number)
    right = _scaled(right, sign)
    if left and right and left.denominator == right.denominator:
        return _Quotient(left.numerator + right.numerator, left.denominator)
    return None


def _guarded_ratio(node: exp.Case) -> _Quotient | None:
    """Reads CASE WHEN sum(b) > 0 THEN sum(a) / sum(b) END, and its opposite with = 0."""
    if node.this or len(branches := node.args["ifs"]) != 1:
        return None
    test = branches[0].this.unnest()
    if not isinstance(test, exp.EQ | exp.NEQ | exp.GT) or _constant(test.right) != 0:
        return None
    value = node.args.get("default") if isinstance(test, exp.EQ) else branches[0].args["true"]
    ratio, tested = _quotient(value) if value else None, _quotient(test.left)
    return ratio if ratio and tested == _Quotient(ratio.denominator) else None


def _scaled(form: _Quotient | None, factor: Decimal | None) -> _Quotient | None:
    if form is None or factor is None:
        return None
    terms = tuple(term._replace(factor=term.factor * factor) for term in form.numerator)
    return _Quotient(terms, form.denominator)


def _aggregate(node: exp.Expr) -> _Quotient | None:
    condition = None
    if isinstance(node, exp.Filter):
        node, condition = node.this, node.expression.this
    if not isinstance(node, exp.Sum | exp.Avg | exp.Count | exp.CountIf):
        return None
    if node.find(exp.Distinct) or node.expressions:
        return None

    def term(value: exp.Expr, is_count: bool = False) -> Terms:
        value = exp.case().when(condition, value) if condition else value.copy()
        return (Summand(Decimal(1), value, is_count),)

    def count(test: exp.Expr) -> Terms:
        return term(exp.case().when(test, exp.Literal.number(1)), True)

    value = node.this
    if isinstance(node, exp.Count) and (value is None or isinstance(value, exp.Star | exp.Literal)):
        return _Quotient(term(exp.Literal.number(1), True))
    if value is None:
        return None
    if isinstance(node, exp.CountIf):
        return _Quotient(count(value))
    if isinstance(node, exp.Sum):
        return _Quotient(term(value))
    present = count(exp.not_(exp.Is(this=exp.paren(value), expression=exp.Null())))
    return _Quotient(present) if isinstance(node, exp.Count) else _Quotient(term(value), present)
