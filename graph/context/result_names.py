"""The names r1, r2, … under which a thread's results are tables in the source `thread`.

A name is a result's position in the thread, so it is derived from the state and never allocated.
Calls that run side by side, and a turn that is resumed, therefore always get the same names.
"""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage

from graph.context.history import History

_NAMED = '(Table {name} in the source "thread".)'


def result_id_of(message: AnyMessage) -> str | None:
    return (getattr(message, "artifact", None) or {}).get("result_id")


def result_names(history: History, turn: Sequence[AnyMessage]) -> dict[str, str]:
    """The ids of the thread's results by name, oldest first, including this turn's so far."""
    ids = (*history.result_ids, *filter(None, map(result_id_of, turn)))
    return history.model_copy(update={"result_ids": ids}).result_names


def with_result_names(messages: Sequence[AnyMessage], names: dict[str, str]) -> list[AnyMessage]:
    """Tells the model each result's name. A tool cannot, since it does not know its position."""
    by_id = {each: name for name, each in names.items()}
    return [
        message.model_copy(update={"content": f"{message.text}\n\n{_NAMED.format(name=name)}"})
        if (name := by_id.get(result_id_of(message) or ""))
        else message
        for message in messages
    ]
