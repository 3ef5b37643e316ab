"""The name under which version 0.1 offered `bots.http.server`, for its platforms."""

from bots.http.server import listening

__all__ = ["listening"]
