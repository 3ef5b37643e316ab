"""The name under which version 0.1 offered `bots.rendering.charts.chart`, for its platforms."""

from bots.rendering.charts.chart import Chart, Series

__all__ = ["Chart", "Series"]
