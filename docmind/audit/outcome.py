"""How a question ended. It has a file of its own so that `docmind --help` loads no pydantic."""

from typing import Literal

Outcome = Literal[
    "answered",
    "unanswerable",
    "error",
    "refused",
    "command",
    "paused",
    "cancelled",
    "stopped",
    "skipped",
]
