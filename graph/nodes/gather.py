"""Waits for the calls or parts that ran side by side, and pauses if a query was held back."""

import json
from dataclasses import dataclass

from langgraph.runtime import Runtime

from config.messages import Message, translate
from graph import notices
from graph.answer import Step
from graph.context.history import History
from graph.nodes.confirm import paused
from graph.state import State, Update, Watcher

_COSTLY = Message(
    "This could be heavy on the database, so it has not run. The database estimates its cost at "
    "{cost:,.0f}, and anything above {limit:,.0f} needs a yes.\n{sql}"
)


@dataclass(frozen=True)
class Gather:
    cost_limit: float
    pause_seconds: float

    async def __call__(self, state: State, runtime: Runtime[Watcher]) -> Update:
        if held := [json.loads(each) for each in state["held"]]:
            language = History.read(state["history"]).language
            text = _COSTLY(
                language,
                cost=max(each["cost"] for each in held),
                limit=self.cost_limit,
                sql=notices.fenced(each["call"]["args"]["query"] for each in held),
            )
            step = Step(node="gather", state="paused")
            changes = paused(state, step, "query", text, self.pause_seconds)
            return await runtime.context.saw(step) | changes
        if state["parts"] and len(state["missed"]) == len(state["parts"]):
            why = translate(
                History.read(state["history"]).language,
                "I have no report, because every part failed.",
            )
            return await runtime.context.saw(Step(node="gather", state="respond")) | {"error": why}
        return {}
