"""How a report is asked for, and how the model's plan for it is read."""

import json
import re
from contextlib import suppress

MOST_PARTS = 5

_ASKED = re.compile(
    r"\s*(?:report|报告|報告|レポート|informe)\s*[:：](.*)", re.IGNORECASE | re.DOTALL
)
_ITEM = re.compile(r"^\s*(?:[-*•]\s+|[(（]?\d{1,2}(?:[.)](?!\d)|[）、])\s*)(\S.*)", re.MULTILINE)
_NO_QUESTION = re.compile(r"```|(?:select|with)\s.*\bfrom\b|.*[:：]$", re.IGNORECASE)
_LONGEST = 300


def topic_of(text: str) -> str | None:
    """None unless the message asks for a report."""
    asked = _ASKED.match(text)
    return asked[1].strip() if asked else None


def parts_in(reply: str) -> list[str]:
    """The questions of a plan, whether it came as JSON, as a list or as bare lines."""
    lines = _as_json(reply) or _ITEM.findall(reply) or reply.splitlines()
    tidy = (" ".join(line.split()).strip('*"“” ') for line in lines)
    questions = (line[:_LONGEST] for line in tidy if line and not _NO_QUESTION.match(line))
    return list(dict.fromkeys(questions))[:MOST_PARTS]


def _as_json(reply: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
        texts = (each.get("question") if isinstance(each, dict) else each for each in items)
        return [text for text in texts if isinstance(text, str)]
    return []
