"""The phases of a turn, and the only transitions that are allowed between them."""

from typing import Literal

Phase = Literal["idle", "analyzing", "tool_call", "paused", "respond", "abandoned"]

TRANSITIONS: dict[Phase, frozenset[Phase]] = {
    "idle": frozenset({"analyzing"}),
    # Back to itself when a reply was unusable, and as each of several calls or parts ends.
    "analyzing": frozenset({"analyzing", "tool_call", "paused", "respond", "abandoned"}),
    # Straight to respond after a verified or scheduled query, or a return_direct or control tool.
    "tool_call": frozenset({"analyzing", "paused", "respond", "abandoned"}),
    # A yes runs the query or saves the schedule, a no ends the turn, a new question abandons it.
    "paused": frozenset({"tool_call", "respond", "abandoned"}),
    # The number check either lets the answer through or sends it back for a correction.
    "respond": frozenset({"respond", "analyzing", "idle", "abandoned"}),
    "abandoned": frozenset({"analyzing"}),
}


class IllegalTransition(Exception):
    """A node tried a change of phase that TRANSITIONS does not allow."""


def advance(current: Phase, wanted: Phase) -> Phase:
    """The reducer of the graph's `phase`, so that no node can get around the table."""
    current = current or "idle"  # a new thread's channel starts empty
    if wanted not in TRANSITIONS[current]:
        raise IllegalTransition(f"{current} → {wanted}")
    return wanted
