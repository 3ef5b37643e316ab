"""The questions that a new conversation offers."""

import asyncio
import re
from contextlib import suppress

from config.messages import Message
from docmind.service.help_texts import example_questions
from docmind.web.backend import Backend, Viewer
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_MOST = 4
_SCHEMA_SECONDS = 3

# For the demo's sample.
_BY_CITY = Message("How many customers are in each city?")
SAMPLE_QUESTIONS = (
    Message("What is the total sales amount in each region?"),
    Message("Chart the value of delivered orders by month"),
    Message("Which product has the most returned orders?"),
    _BY_CITY,
    Message("Why did website visits fall from January to March 2026?"),
)
# The demo's small model answers these correctly, and fails on most of the others.
SMALL_MODEL_QUESTIONS = (
    Message("Which region sold most?"),
    _BY_CITY,
    Message("What does the handbook say about shipping?"),
)


async def examples_for(backend: Backend, viewer: Viewer, language: str) -> list[str]:
    """As `help` gives them, from what the person may read. None if the database is slow or away."""
    if backend.examples:
        return [each(language) for each in backend.examples]
    assert viewer.profile is not None
    agent = backend.services.responder.agents[viewer.profile]
    with suppress(DatabaseUnavailable, QueryFailed, TimeoutError):
        schemas, _ = await asyncio.wait_for(agent.schemas(), _SCHEMA_SECONDS)
        as_markdown = example_questions(schemas, language, agent.has_small_model)[:_MOST]
        return [re.sub(r"\\(.)", r"\1", each) for each in as_markdown]
    return []
