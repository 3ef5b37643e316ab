"""The control tool that starts a report."""

from langchain_core.tools import ToolException
from pydantic import BaseModel, Field

from graph.control.tool import ControlTool
from graph.question import Question
from graph.state import State, TurnContext, Update


class _Topic(BaseModel):
    topic: str = Field(min_length=1)


class Report(ControlTool[_Topic]):
    """Hands the turn to the `plan` node, as the `report:` command does."""

    name = "report"
    description = (
        "Research a broad topic in several parts, when a report or overview is asked for. The "
        "topic must stand alone. You then write the summary."
    )
    arguments = _Topic
    next_node = "plan"
    receipt = "The results of the report's parts follow. Write one short summary of them."

    def why_unusable(self, question: Question, context: TurnContext) -> str | None:
        return "a scheduled run has its results already." if question.rerun else None

    async def run(self, arguments: _Topic, state: State, context: TurnContext) -> Update:
        if state["parts"]:
            raise ToolException("this report has been researched. Write its summary.")
        return {"phase": "analyzing"}
