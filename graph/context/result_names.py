"""The names r1, r2, … under which a thread's results are tables in the source `thread`.

A name is a result's position in the thread, so it is derived from the state and never allocated.
Calls that run side by side, and a turn that is resumed, therefore always get the same names.
"""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage

from graph.context.history import History


def result_id_of(message: AnyMessage) -> str | None:
    return (getattr(message, "artifact", None) or {}).get("result_id")


def result_names(history: History, turn: Sequence[AnyMessage]) -> dict[str, str]:
    """The ids of the thread's results by name, oldest first, including this turn's so far."""
    ids = [*history.result_ids, *filter(None, map(result_id_of, turn))]
    return {f"r{number}": each for number, each in enumerate(ids, history.results_dropped + 1)}
