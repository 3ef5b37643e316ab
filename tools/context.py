"""What a built-in tool is told about the turn in which it is called."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from langchain_core.runnables import RunnableConfig

from tools.results import Call, Query, QueryResult

CONTEXT_KEY = "tool_context"


@dataclass(frozen=True)
class ToolContext:
    """Facts about the turn, for a tool. The graph supplies them, so the model cannot set any."""

    thread_id: str = ""
    language: str = "en"
    approved: bool = False  # someone has said yes to this call's cost
    approved_sql: str = ""  # what they were shown. A tool that writes its own SQL runs no other.
    approval: str = ""  # the id of the yes to this very call, if it may change something
    results: Mapping[str, str] = field(default_factory=dict)  # the thread's result ids, by name
    # When a saved query is repeated: the queries to run again in place of those results.
    inputs: Mapping[str, Query] = field(default_factory=dict)
    call: Call | None = None  # the call under way, unless it is one of the SQL tool
    # A tool that writes its own SQL reports each query here, for the steps and the audit log.
    on_query: Callable[[str], None] = lambda sql: None
    # Is given each small result with its id, so that the turn need not read it back from Redis.
    on_result: Callable[[str, QueryResult], None] = lambda result_id, result: None

    @classmethod
    def of(cls, config: RunnableConfig) -> "ToolContext":
        return config.get("configurable", {}).get(CONTEXT_KEY) or cls()
