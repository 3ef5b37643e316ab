"""The base class of control tools, and how their calls are found in a turn."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from pydantic import BaseModel

from graph.question import Question
from graph.state import State, TurnContext, Update
from tools.definitions import Definition, definition_of

# A reply's additional_kwargs hold the id of its control call under this key.
CONTROL_KEY = "control"

ArgumentsT = TypeVar("ArgumentsT", bound=BaseModel)


class ControlTool(ABC, Generic[ArgumentsT]):
    """A tool that reads and changes the graph's state, and so runs in a node of its own name.

    A reply may call one. It runs after the reply's other calls, and only if they all worked, so
    it sees their results.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    arguments: type[ArgumentsT]
    next_node: ClassVar[str] = "respond"  # after a call that works; "confirm" if it pauses
    receipt: ClassVar[str] = "Done."  # the call's result in the thread's history

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self.arguments, name=self.name, description=self.description)

    def why_unusable(self, question: Question, context: TurnContext) -> str | None:
        """Why the tool cannot be used for this question. The model is then not offered it."""
        return None

    @abstractmethod
    async def run(self, arguments: ArgumentsT, state: State, context: TurnContext) -> Update:
        """Returns the changes to the state. A ToolException goes back to the model instead.

        It may be repeated after a crash, so a side effect belongs in a node after `confirm`.
        """


def latest_calls(state: State) -> tuple[AIMessage, dict[str, ToolMessage]]:
    """The turn's latest reply that called tools, and the results so far by call id."""
    results: dict[str, ToolMessage] = {}
    for message in reversed(state["messages"]):
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
        elif isinstance(message, AIMessage) and message.tool_calls:
            return message, results
    return AIMessage(""), {}


def control_call(reply: AIMessage) -> ToolCall | None:
    wanted = reply.additional_kwargs.get(CONTROL_KEY)
    return next((call for call in reply.tool_calls if call["id"] == wanted), None)


def pending_control_call(state: State) -> ToolCall | None:
    reply, results = latest_calls(state)
    call = control_call(reply)
    return call if call and call["id"] not in results else None


def completed_control_call(state: State) -> ToolCall | None:
    """The control call of the latest reply that called tools, if it worked."""
    reply, results = latest_calls(state)
    call = control_call(reply)
    result = results.get(call["id"] or "") if call else None
    return call if result and result.status != "error" else None
