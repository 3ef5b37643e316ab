"""The name under which version 0.1 offered `bots.rendering.charts.png`, for its platforms."""

from bots.rendering.charts.png import draw_png

__all__ = ["draw_png"]
