"""docmind chat and docmind ask."""

import asyncio
import sys
import uuid
from contextlib import nullcontext, redirect_stdout
from typing import NamedTuple

from redis.exceptions import RedisError
from rich.console import Console

from bots import words
from bots.terminal.json_lines import json_line
from bots.terminal.reader import questions
from bots.terminal.view import TerminalView
from docmind.cli.runner import report, start
from docmind.queue.leases import LeaseLost
from docmind.store import open_store
from docmind.wiring import Engine, open_engine
from graph.answer import Answer, Step
from graph.question import Question
from graph.state import Watcher

_EMPTY = "The question is empty."
_NO_REDIS = "Redis failed. Check that it is running, and ask again."
_TAKEN_OVER = "Another command took over this thread while this one was paused. Ask again."


class Options(NamedTuple):
    thread: str | None
    as_json: bool
    trace: bool
    profile: str | None = None
    yes: bool = False


async def run_chat(options: Options) -> int:
    settings = start("database", "model")
    async with open_store(settings, report) as store, open_engine(settings, store) as engine:
        await Conversation(engine, options).hold()
    return 0


async def run_ask(text: str, options: Options) -> int:
    settings = start("database", "model")
    async with open_store(settings, report) as store, open_engine(settings, store) as engine:
        answer = await Conversation(engine, options).ask(text.strip())
    return 1 if answer.error else 0


class Conversation:
    def __init__(self, engine: Engine, options: Options) -> None:
        self._engine = engine
        self._options = options
        self._name = options.thread or uuid.uuid4().hex[:8]
        self._interactive = sys.stdin.isatty() and sys.stdout.isatty() and not options.as_json
        self._err = Console(stderr=True)
        saved = engine.responder.settings.docmind_home / "saved"
        self._view = TerminalView(Console(), self._err, saved)

    async def hold(self) -> int:
        """Answers until the input ends, and returns how many lines there were."""
        if self._interactive:
            report(f"Thread {self._name}. Ask in English or Chinese, or type help or exit.")
        lines = 0
        async for text in questions(self._interactive):
            lines += 1
            if text or self._options.as_json:
                await self.ask(text)
        return lines

    async def ask(self, text: str) -> Answer:
        question = Question(
            id=f"terminal:{uuid.uuid4().hex}",
            thread_id=f"terminal:local:{self._name}",
            asker="terminal:local",
            place="terminal:local",
            text=text,
            direct=True,
        )
        spin = self._err.is_terminal and not (self._options.trace or self._options.as_json)
        with (
            redirect_stdout(sys.stderr),  # a user's tool or its callback may print
            self._err.status(words.THINKING(question.language)) if spin else nullcontext(),
        ):
            try:
                answer = await self._answer(question) if text else Answer.failure(_EMPTY, "en")
            except RedisError:
                answer = Answer.failure(_NO_REDIS, "en")
        if self._options.as_json:
            print(json_line(answer), flush=True)
        else:
            await self._view.answer(text, answer)
            print(flush=True)
        return answer

    async def _answer(self, question: Question) -> Answer:
        async def on_step(step: Step) -> None:
            if self._options.trace:
                self._view.step(step)

        while True:
            # Another command may be in the middle of a turn on the same thread.
            async with self._engine.leases.hold(question.thread_id) as lease:
                if lease:
                    try:
                        return await self._engine.responder.respond(
                            question, Watcher(on_step), lease
                        )
                    except LeaseLost:
                        return Answer.failure(_TAKEN_OVER, "en")
            await asyncio.sleep(0.1)
