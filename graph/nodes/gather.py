"""Waits for the calls or parts that ran side by side, and pauses if a call was held back."""

import json
from dataclasses import dataclass

from langgraph.runtime import Runtime

from config.access import MAIN_SOURCE, THREAD_SOURCE
from config.messages import Language, Message, translate
from graph.answer import PauseKind, Step
from graph.nodes.confirm import pause
from graph.state import State, Task, TurnContext, Update
from tools.text import code, fence

_COSTLY = Message(
    "This could be heavy on the database, so it has not run. The database estimates its cost at "
    "{cost:,.0f}, and anything above {limit:,.0f} needs a yes.\n{sql}"
)
_CALL = Message(
    "{tool} may change something, so it has not run. Shall I call it with exactly these "
    "arguments?\n{arguments}"
)


@dataclass(frozen=True)
class Gather:
    """The `gather` node. It also fails a report whose parts have all failed."""

    cost_limit: float
    pause_seconds: float

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        language = state["history"].language
        if held := state["held"]:
            calls = [_call_shown(each, language) for each in held if "approval" in each]
            # Whoever confirms a call must know what became of those before it in this turn.
            parts = [*_notices(state), *calls] if calls else []
            if queries := [each for each in held if "approval" not in each]:
                cost = max(each["cost"] for each in queries)
                sql = "\n".join(_shown(each, language) for each in queries)
                parts.append(_COSTLY(language, cost=cost, limit=self.cost_limit, sql=sql))
            kind: PauseKind = "tool" if calls else "query"
            text = "\n\n".join(parts)
            return await pause(state, runtime.context, "gather", kind, text, self.pause_seconds)
        if state["parts"] and len(state["missed"]) == len(state["parts"]):
            why = translate(language, "I have no report, because every part failed.")
            return await runtime.context.record(Step(node="gather", state="respond"), error=why)
        return {}


def _notices(state: State) -> list[str]:
    artifacts = (getattr(each, "artifact", None) or {} for each in state["messages"])
    return [notice for each in artifacts for notice in each.get("notices", ())]


def _call_shown(task: Task, language: Language) -> str:
    """Characters that would be invisible are written as JSON's escapes."""
    written = json.dumps(task["call"]["args"], ensure_ascii=False, indent=2)
    visible = (c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in written)
    arguments = fence("".join(visible), "json")
    return _CALL(language, tool=code(task["call"]["name"]), arguments=arguments)


def _shown(task: Task, language: Language) -> str:
    """The SQL that waits, and the named source on which it would run."""
    arguments = task["call"]["args"]
    sql = fence(task.get("sql") or arguments["query"], "sql")
    source = arguments.get("source") or MAIN_SOURCE
    if source in (MAIN_SOURCE, THREAD_SOURCE):
        return sql
    return translate(language, "In {source}:\n{sql}", source=code(source), sql=sql)
