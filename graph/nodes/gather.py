"""Waits for the calls or parts that ran side by side, and pauses if a query was held back."""

from dataclasses import dataclass

from langgraph.runtime import Runtime

from config.messages import Message, translate
from graph import notices
from graph.answer import Step
from graph.language import Language
from graph.nodes.confirm import pause
from graph.state import State, Task, TurnContext, Update
from tools.results import MAIN_SOURCE, THREAD_SOURCE

_COSTLY = Message(
    "This could be heavy on the database, so it has not run. The database estimates its cost at "
    "{cost:,.0f}, and anything above {limit:,.0f} needs a yes.\n{sql}"
)


@dataclass(frozen=True)
class Gather:
    """The `gather` node. It also fails a report whose parts have all failed."""

    cost_limit: float
    pause_seconds: float

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        language = state["history"].language
        if held := state["held"]:
            text = _COSTLY(
                language,
                cost=max(each["cost"] for each in held),
                limit=self.cost_limit,
                sql="\n".join(_shown(each, language) for each in held),
            )
            return await pause(state, runtime.context, "gather", "query", text, self.pause_seconds)
        if state["parts"] and len(state["missed"]) == len(state["parts"]):
            why = translate(language, "I have no report, because every part failed.")
            return await runtime.context.record(Step(node="gather", state="respond"), error=why)
        return {}


def _shown(task: Task, language: Language) -> str:
    """The SQL that waits, and the named source on which it would run."""
    arguments = task["call"]["args"]
    sql = notices.fenced([task.get("sql") or arguments["query"]])
    source = arguments.get("source") or MAIN_SOURCE
    if source in (MAIN_SOURCE, THREAD_SOURCE):
        return sql
    return translate(language, "In {source}:\n{sql}", source=notices.code(source), sql=sql)
