"""Turns an answer that was rated down into a draft evaluation case."""

from typing import Any

from bots.rendering.text import json_text
from docmind.storage.answers import Disliked


def case_line(disliked: Disliked) -> str:
    """The SQL that ran goes in a note, not in `gold`, because nobody has confirmed it."""
    turns: list[dict[str, Any]] = [
        {"question": turn.question, "gold": [], "judged": False, "note": {"ran": turn.sql}}
        for turn in disliked.turns
    ]
    del turns[-1]["judged"]
    if disliked.reasons:
        turns[-1]["note"]["reasons"] = disliked.reasons
    case = {"id": disliked.turns[-1].question_id, "category": "rated_down", "turns": turns}
    return json_text(case)
