"""Draws an answer's charts. If one cannot be drawn, the answer is posted without it."""

import asyncio
import logging

from bots.discord.sending.layout import DrawnSection
from bots.rendering.charts.png import draw_png
from bots.rendering.sections import no_chart_note, numbered, sections
from graph.answer import Answer

log = logging.getLogger(__name__)


async def draw_sections(answer: Answer) -> tuple[list[DrawnSection], list[str]]:
    """The sections, and a note if a chart was asked for and the rows make none."""
    found = await asyncio.to_thread(sections, answer)
    drawn = [DrawnSection(each) for each in found]
    charts = {place: each.chart for place, each in enumerate(found) if each.chart}
    for place, chart in charts.items():
        try:
            picture = await draw_png(chart, numbered("chart.png", place + 1, len(charts)))
        except Exception as error:
            log.warning("A chart could not be drawn (%s)", type(error).__name__)
        else:
            drawn[place] = DrawnSection(found[place], picture)
    return drawn, [note] if (note := no_chart_note(answer, found)) else []
