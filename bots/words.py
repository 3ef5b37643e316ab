"""The names under which version 0.1 offered `bots.notices`, for platforms written then."""

from bots.notices import (
    BUTTONS,
    FILE_ELSEWHERE,
    FILE_GONE,
    FILE_UNREACHABLE,
    PRESS_FAILED,
    SCHEDULED,
)

__all__ = [
    "BUTTONS",
    "FILE_ELSEWHERE",
    "FILE_GONE",
    "FILE_UNREACHABLE",
    "PRESS_FAILED",
    "SCHEDULED",
]
