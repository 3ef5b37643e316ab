"""Answers a question in this process, with no inbox, as the terminal and the MCP server do."""

import asyncio
from contextlib import suppress

from redis.exceptions import RedisError

from bots.platform import Request
from config.messages import Message
from docmind.app.wiring import Services
from docmind.queue.leases import LeaseLost
from docmind.service.thread_files import FileSource
from graph.answer import Answer
from graph.state import TurnContext

_TAKEN_OVER = Message("Another command took over this thread while this one was paused. Ask again.")


async def answer_locally(
    services: Services, request: Request, context: TurnContext, source: FileSource | None = None
) -> Answer:
    responder = services.responder
    while True:
        # Another command may be in the middle of a turn on the same thread.
        async with services.leases.hold(request.question.thread_id) as lease:
            if lease:
                attempt = responder.begin(request, lease)
                try:
                    with services.tracer.trace("question", "SERVER", request):
                        answer = await responder.respond(attempt, context, source)
                    await responder.prune(attempt)
                    return answer
                except LeaseLost:
                    language = request.question.language
                    return Answer.failure(_TAKEN_OVER(language), language)
                except asyncio.CancelledError:  # what has run is still on record
                    with suppress(RedisError, TimeoutError):
                        async with asyncio.timeout(1):
                            await responder.record(attempt, Answer(text=""), "stopped")
                    raise
        await asyncio.sleep(0.1)
