"""Names a measure for people, where the model has not named it with AS."""

from collections.abc import Sequence

from sqlglot import exp

from config.messages import Message
from tools.analysis.fetching.rows import SourceColumn

_COUNT = Message("Number of {table}")
_OF_A_COLUMN: dict[type[exp.Expr], Message] = {
    exp.Sum: Message("Sum of {column}"),
    exp.Avg: Message("Average {column}"),
    exp.Max: Message("Highest {column}"),
    exp.Min: Message("Lowest {column}"),
}
_DISTINCT = Message("Distinct {column}")
_CHANGE = Message("Change")


def measure_name(tree: exp.Expr, fields: Sequence[SourceColumn], table: str) -> Message:
    node = tree.unnest()
    argument = node.args.get("this")
    if isinstance(node, exp.Count) and not fields:
        return _COUNT.with_fields(table=table.replace("_", " "))
    phrase = _OF_A_COLUMN.get(type(node))
    if isinstance(node, exp.Count) and isinstance(argument, exp.Distinct):
        phrase, argument = _DISTINCT, argument.expressions[0]
    if phrase and isinstance(argument, exp.Column) and len(fields) == 1:
        return phrase.with_fields(column=fields[0].column.name.replace("_", " "))
    return _CHANGE
