"""A chart as a picture, without holding up the event loop."""

import asyncio

from bots.platform import Attachment
from bots.rendering.charts.chart import Chart


async def draw_png(chart: Chart, name: str = "chart.png") -> Attachment:
    return Attachment(name=name, content=await asyncio.to_thread(_draw, chart))


def _draw(chart: Chart) -> bytes:
    from bots.rendering.charts.drawing.figure import draw  # matplotlib is slow to import

    return draw(chart)
