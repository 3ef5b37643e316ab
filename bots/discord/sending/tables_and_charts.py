"""An answer's tables and charts, ready to lay out. The answer matters more than its pictures."""

import asyncio
import logging

from bots.discord.sending.layout import Exhibit
from bots.rendering.charts.png import draw_png
from bots.rendering.sections import no_chart_note, numbered, sections
from graph.answer import Answer

log = logging.getLogger(__name__)


async def exhibits_of(question_text: str, answer: Answer) -> tuple[list[Exhibit], list[str]]:
    """Also a note, when a chart was asked for and the rows make none."""
    exhibits = [Exhibit("", result) for result in answer.results]
    try:
        found = await asyncio.to_thread(sections, question_text, answer)
        exhibits = [Exhibit(each.title, each.result) for each in found]
        charts = {place: each.chart for place, each in enumerate(found) if each.chart}
        for place, chart in charts.items():
            picture = await draw_png(chart, numbered("chart.png", place + 1, len(charts)))
            exhibits[place] = exhibits[place]._replace(picture=picture)
        if note := no_chart_note(question_text, answer, found):
            return exhibits, [note]
    except Exception as error:
        log.warning("A chart could not be drawn (%s)", type(error).__name__)
    return exhibits, []
