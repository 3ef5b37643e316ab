"""Draws an answer's charts. If one cannot be drawn, the answer is posted without it."""

import asyncio
import logging

from bots.discord.sending.layout import DrawnSection
from bots.rendering.charts.png import draw_png
from bots.rendering.sections import no_chart_note, numbered, sections
from graph.answer import Answer

log = logging.getLogger(__name__)


async def draw_sections(question_text: str, answer: Answer) -> tuple[list[DrawnSection], list[str]]:
    """The sections, and a note if a chart was asked for and the rows make none."""
    drawn = [DrawnSection("", result) for result in answer.results]
    try:
        found = await asyncio.to_thread(sections, question_text, answer)
        drawn = [DrawnSection(each.title, each.result) for each in found]
        charts = {place: each.chart for place, each in enumerate(found) if each.chart}
        for place, chart in charts.items():
            picture = await draw_png(chart, numbered("chart.png", place + 1, len(charts)))
            drawn[place] = drawn[place]._replace(picture=picture)
        if note := no_chart_note(question_text, answer, found):
            return drawn, [note]
    except Exception as error:
        log.warning("A chart could not be drawn (%s)", type(error).__name__)
    return drawn, []
