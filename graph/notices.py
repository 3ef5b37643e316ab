"""The bot's own messages and Markdown helpers that several parts of the graph share."""

import re
from collections.abc import Iterable

from config.messages import Message


def fenced(statements: Iterable[str], syntax: str = "sql") -> str:
    """Code blocks that no backticks in the SQL can close."""
    blocks = []
    for sql in statements:
        fence = max(["``", *re.findall("`+", sql)], key=len) + "`"
        blocks.append(f"{fence}{syntax}\n{sql}\n{fence}")
    return "\n".join(blocks)


NOT_WAITING = Message(
    "That is no longer waiting: it has expired, or a newer question took its place. Ask again."
)


MODEL_FILTERED = Message(
    "The provider's content filter blocked the model's answer. Try other words."
)
MODEL_TOO_LONG = Message(
    "This does not fit the model's context, even without the thread's history. Ask a shorter "
    "question, or have LLM_CONTEXT_TOKENS checked."
)
