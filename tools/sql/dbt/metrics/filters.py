"""Reads filters, which are SQL with Jinja calls such as {{ Dimension('order__status') }}.

MetricFlow renders a filter with Jinja, which can loop and call methods. So the model's text is
never given to it: the text is parsed here, and a new template is written from the parsed tree.
"""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import uuid4

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tools.sql.errors import QueryFailed

_CALL = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_JINJA = re.compile(r"\{[{%#]")
_NAME = re.compile(r"\w+", re.ASCII)
_MOST_CHARS = 10_000
_PARAMETERS = {
    "Dimension": ("name", "entity_path"),
    "TimeDimension": ("name", "grain", "entity_path", "descending", "date_part_name"),
    "Entity": ("name", "entity_path"),
    "Metric": ("name", "group_by"),
}
_SYNONYMS = {
    "time_dimension_name": "name",
    "entity_name": "name",
    "metric_name": "name",
    "time_granularity_name": "grain",
    "date_part": "date_part_name",
}
_FORM = (
    "`where` must be one SQL condition on dimensions, with no subquery, such as "
    "order__status = 'paid' AND metric_time__day >= DATE '2025-01-01'."
)


class Reference(NamedTuple):
    """What a filter names: a dimension or an entity, or a metric for each of an entity."""

    name: str  # as in `group_by`, such as customer__city or metric_time__month
    per: str = ""  # the entity, if `name` is a metric
    date_part: str = ""


def references(template: str) -> list[Reference]:
    """Raises QueryFailed for Jinja that is more than a reference."""
    return [_reference(call) for call in _CALL.findall(template)]


def rewritten(text: str, dialect: str, write: Callable[[Reference], str]) -> str:
    """The condition in brackets, with what `write` gives for each name. Raises QueryFailed."""
    mark, found = f"r{uuid4().hex}_", list[Reference]()

    def stand_in(reference: Reference) -> str:
        found.append(reference)
        return f"{mark}{len(found) - 1}"

    if len(text) > _MOST_CHARS:
        raise QueryFailed(f"`where` is longer than {_MOST_CHARS:,} characters.")
    plain = _CALL.sub(lambda call: f" {stand_in(_reference(call[1]))} ", text)
    try:
        trees = [tree for tree in sqlglot.parse(plain, read=dialect) if tree]
        if len(trees) != 1 or not isinstance(trees[0], exp.Condition):
            raise QueryFailed(_FORM)
        root = exp.Paren(this=trees[0])
        if root.find(exp.Query, exp.Placeholder, exp.Parameter, exp.AggFunc, exp.Window):
            raise QueryFailed(_FORM)
        columns = list(root.find_all(exp.Column))
        if sum(column.name.startswith(mark) for column in columns) != len(found):
            raise QueryFailed(_FORM)  # a call stands inside quotes
        for column in columns:
            if not column.name.startswith(mark):
                name = ".".join(part.name for part in column.parts).lower()
                column.replace(exp.column(stand_in(Reference(name))))
        sql = root.sql(dialect, comments=False)
    except (SqlglotError, RecursionError):
        raise QueryFailed(_FORM) from None
    if _JINJA.search(sql):  # looked for last, since the parser decodes escapes in strings
        raise QueryFailed("`where` cannot hold {{, {% or {#, even in quotes.", hint=_FORM)
    return re.sub(rf"{mark}(\d+)", lambda each: write(found[int(each[1])]), sql)


def _reference(call: str) -> Reference:
    try:
        kind, given = _arguments(ast.parse(call.strip(), mode="eval").body)
        [per] = given["group_by"] if kind == "Metric" else [""]
        parts = [*given.get("entity_path", ()), given["name"], *filter(None, [given.get("grain")])]
        reference = Reference(
            "__".join(parts).lower(), per.lower(), (given.get("date_part_name") or "").lower()
        )
        if all(map(_NAME.fullmatch, filter(None, reference))):
            return reference
    except (SyntaxError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    except MemoryError:  # how Python's parser refuses brackets that nest too deeply
        pass
    raise QueryFailed(
        "Only Dimension, TimeDimension, Entity or Metric may stand in {{ }}.", hint=_FORM
    )


def _arguments(node: ast.expr) -> tuple[str, dict[str, Any]]:
    """Which of the four functions is called, and with what. Nothing is evaluated but literals."""
    match node:
        case ast.Call(ast.Attribute(inner, "grain" | "date_part" as method), [argument], []):
            kind, given = _arguments(inner)
            return kind, given | {_SYNONYMS.get(method, method): ast.literal_eval(argument)}
        case ast.Call(ast.Name(kind), positional, keywords):
            pairs = [
                *zip(_PARAMETERS[kind], positional, strict=False),
                *((_SYNONYMS.get(str(k.arg), str(k.arg)), k.value) for k in keywords),
            ]
            if all(name in _PARAMETERS[kind] for name, _ in pairs):
                return kind, {name: ast.literal_eval(value) for name, value in pairs}
    raise ValueError
