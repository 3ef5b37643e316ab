"""Which of a thread's results a schedule repeats, and whether they can be repeated."""

from typing import NamedTuple

from langchain_core.messages import AnyMessage, ToolMessage
from langchain_core.tools import ToolException

from config.messages import Message
from graph.context.result_names import result_id_of
from graph.grounding.shown_results import chosen_results
from graph.state import State
from tools.results import Query, QueryResult, ResultStore
from tools.sql.thread.notices import why_not_repeatable

_NOTHING = Message(
    "There is nothing to post yet. Ask a question about the data first, then ask for the "
    "schedule in the same thread."
)


class ResultsToRepeat(NamedTuple):
    """The results that "this" refers to in "post this every Monday"."""

    results: tuple[QueryResult, ...]
    ids: tuple[str, ...]
    titles: tuple[str, ...]  # in a report, one for each result
    fresh: bool  # the results are from this turn


async def results_to_repeat(state: State, store: ResultStore, alert: bool) -> ResultsToRepeat:
    """This turn's results, or else those of the latest answer. Raises ToolException.

    Look-ups that people were not shown are left out, unless an alert's condition is on one.
    """
    history = state["history"]
    this_turn = _latest_attempt(state["messages"])
    titles = [each.additional_kwargs.get("title", "") for each in this_turn]
    candidates = [([result_id_of(each) or "" for each in this_turn], titles)]
    if shown := history.shown:
        candidates.append((list(shown.result_ids), list(shown.titles)))
    for number, (ids, titles) in enumerate(candidates):
        results = await store.get(ids)
        if len(results) < len(ids):
            break
        wanted = chosen_results(results, retries=not any(titles))
        kept = [n for n in range(len(results)) if wanted[n]]
        if results and (alert or (not kept and number == len(candidates) - 1)):
            kept = sorted({*kept, len(results) - 1})
        if kept:
            for n in kept:
                if why := why_not_repeatable(results[n]):
                    raise ToolException(why(history.language))
            named = tuple(titles[n] for n in kept) if titles and all(titles) else ()
            chosen = tuple(results[n] for n in kept)
            return ResultsToRepeat(chosen, tuple(ids[n] for n in kept), named, fresh=number == 0)
    raise ToolException(_NOTHING(history.language))


def to_repeat(result: QueryResult) -> Query:
    display = result.display.model_copy(update={"show": True})
    return result.query.model_copy(update={"display": display})


def _latest_attempt(turn: list[AnyMessage]) -> list[AnyMessage]:
    """The turn's results. Those that follow a refused `schedule` call replace those before it."""
    attempts: list[list[AnyMessage]] = [[]]
    calls = (call for message in turn for call in getattr(message, "tool_calls", ()))
    scheduling = {call["id"] for call in calls if call["name"] == "schedule"}
    for message in turn:
        if result_id_of(message):
            attempts[-1].append(message)
        elif isinstance(message, ToolMessage) and message.tool_call_id in scheduling:
            attempts.append([])
    return next((each for each in reversed(attempts) if each), [])
