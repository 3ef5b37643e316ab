"""The control tools that end a turn with something other than an answer."""

from typing import Annotated

from langchain_core.messages import AIMessage
from pydantic import BaseModel, Field, field_validator

from config.values import NonEmptyText
from graph.control.tool import ControlTool
from graph.grounding.links import may_have_links
from graph.question import Question
from graph.state import State, TurnContext, Update

MOST_OPTIONS = 5


class _Choice(BaseModel):
    question: NonEmptyText
    # Slack allows 75 characters on a button, and Discord 80.
    options: list[Annotated[NonEmptyText, Field(max_length=75)]] = Field(
        [], max_length=MOST_OPTIONS
    )

    @field_validator("options")
    @classmethod
    def _distinct_lines(cls, options: list[str]) -> list[str]:
        # Once pressed, an option counts as the asker's own words, whose links an answer may use.
        if any(map(may_have_links, options)):
            raise ValueError("an option may hold no link")
        return list(dict.fromkeys(" ".join(each.split()) for each in options))


class AskUser(ControlTool[_Choice]):
    """Posts a question with a button for each option. The reply is the thread's next question."""

    name = "ask_user"
    description = (
        "Ask which reading is meant, with a button for each option. Only when the readings give "
        "materially different answers and nothing settles it."
    )
    arguments = _Choice
    next_node = "verify"
    receipt = "Posted. The next message is the reply."

    def why_unusable(self, question: Question, context: TurnContext) -> str | None:
        return "nobody is there to reply to a scheduled run." if question.rerun else None

    async def run(self, arguments: _Choice, state: State, context: TurnContext) -> Update:
        return {"messages": [AIMessage(arguments.question)], "options": arguments.options}


class _Reply(BaseModel):
    reply: NonEmptyText


class CannotAnswer(ControlTool[_Reply]):
    """Posts a reply, and records for the admins that the data holds no answer."""

    name = "cannot_answer"
    description = (
        "Give your reply this way when the data does not hold the answer. Say what is missing, "
        "and what you could answer instead."
    )
    arguments = _Reply
    next_node = "verify"
    receipt = "Posted."

    async def run(self, arguments: _Reply, state: State, context: TurnContext) -> Update:
        return {"messages": [AIMessage(arguments.reply)]}


class _Nothing(BaseModel):
    pass


class StaySilent(ControlTool[_Nothing]):
    """Posts nothing. A message that names the bot always gets a reply."""

    name = "stay_silent"
    description = "Post nothing, because the latest message is thanks or is meant for someone else."
    arguments = _Nothing

    def why_unusable(self, question: Question, context: TurnContext) -> str | None:
        return None if question.overheard else "this message is addressed to you, so reply to it."

    async def run(self, arguments: _Nothing, state: State, context: TurnContext) -> Update:
        return {"notice": "(No reply was posted.)"}
