"""Keeps invented figures and links out of the titles that the model gives its tables.

A title is written before its rows are read, and is repeated by schedules and verified answers. The
number check sees only the answer's sentences.
"""

import re

from langchain_core.messages import AIMessage, ToolCall

from graph.context.question_matching import NUMBER, numbers_of
from graph.grounding.links import may_have_links
from graph.state import State
from tools.registry import SQL_TOOL

# A small whole number or a year with no unit, as in "Top 10 in Q3 2025", is part of the subject.
_SUBJECT = re.compile(
    r"(?<![\d.,$€£¥])(?:\d\d?|(?:19|20)\d\d)(?!\d|[.,]\d|\s?[%％万亿億]|[kmb]n?\b)", re.IGNORECASE
)


def with_checked_title(call: ToolCall, state: State) -> ToolCall:
    """The call without its title, if that has a link or a figure which came from nowhere."""
    title = call["args"].get("title")
    if call["name"] != SQL_TOOL or not isinstance(title, str):
        return call
    figures = _SUBJECT.sub(" ", title)
    if may_have_links(title) or (
        NUMBER.search(figures) and numbers_of(figures) - numbers_of(_known(call, state))
    ):
        return {**call, "args": call["args"] | {"title": None}}
    return call


def _known(call: ToolCall, state: State) -> str:
    """The call's own SQL, and the thread's questions and results."""
    entries = (entry for turn in state["history"].turns for entry in turn.entries)
    earlier = (entry.text for entry in entries if entry.role != "assistant")
    now = (each.text for each in state["messages"] if not isinstance(each, AIMessage))
    return "\n".join([str(call["args"].get("query")), *earlier, *now])
