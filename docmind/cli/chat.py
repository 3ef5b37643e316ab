"""The `docmind chat` and `docmind ask` commands."""

import os
import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

from redis.exceptions import RedisError
from rich.console import Console

from bots.platform import Request
from bots.terminal.json_lines import json_line
from bots.terminal.local_files import LocalFiles
from bots.terminal.reader import agrees, questions
from bots.terminal.view import TerminalView
from config.access import Rights
from config.messages import Message, translate
from docmind.app.wiring import Services, open_services
from docmind.cli.runner import redis_fault, report, start
from docmind.service.chat_commands import command_in
from docmind.service.local_turn import answer_locally
from docmind.service.thread_files import FileSource
from docmind.storage.answers import Answered
from docmind.storage.redis_store import open_store
from graph.answer import Answer, Step
from graph.question import TERMINAL, Question
from graph.state import TurnContext

_WELCOME = Message("Thread {name}. Ask a question, or type help or exit.")
_EMPTY = Message("The question is empty.")
_NEEDS_YES = Message("To allow it, pass --yes or raise SQL_APPROVAL_COST.")
_CALL_NEEDS_A_PERSON = Message(
    "It was not run: a person must read such a call, so --yes does not confirm it. Ask in "
    "`docmind chat` at a terminal."
)
_KEEP_IT = Message("Remember it? [y/N] ")
_NOTE_NEEDS_YES = Message("It was not kept. To keep it, pass --yes.")
_NOTE_NEEDS_A_PERSON = Message(
    "It was not kept: I wrote it after reading rows or documents, so --yes does not confirm it. "
    "To keep it, ask me to remember these very words."
)
_RUN_IT = Message("Run it? [y/N] ")


class ChatOptions(NamedTuple):
    """The command-line flags of a conversation."""

    thread: str | None
    as_json: bool
    trace: bool
    profile: str | None
    yes: bool = False
    files: Sequence[Path] = ()


async def run_chat(options: ChatOptions) -> int:
    settings = start("database", "model")
    async with open_store(settings, report) as store, open_services(settings, store) as services:
        await TerminalChat(services, options).hold()
    return 0


async def run_ask(text: str, options: ChatOptions) -> int:
    settings = start("database", "model")
    async with open_store(settings, report) as store, open_services(settings, store) as services:
        answer = await TerminalChat(services, options).ask(text.strip())
    return 1 if answer.error else 0


class TerminalChat:
    """One thread in the terminal. It calls the Responder directly, with no inbox."""

    def __init__(self, services: Services, options: ChatOptions) -> None:
        self._services = services
        self._options = options
        self._profile = services.local_profile(options.profile)
        name = options.thread or uuid.uuid4().hex[:8]
        self._name = name.encode(errors="backslashreplace").decode()  # it may not be UTF-8
        self._interactive = os.isatty(0) and os.isatty(1) and not options.as_json
        self._err = Console(stderr=True)
        self._files = LocalFiles(options.files)
        self._unsent = self._files.shared  # they go with the first question
        self._offered: dict[str, str] = {}  # the last answer's options, by their numbers
        saved = services.responder.settings.docmind_home / "saved"
        self._view = TerminalView(Console(), self._err, saved)

    async def hold(self) -> int:
        """Answers until the input ends, and returns how many lines there were."""
        if self._interactive:
            language = self._services.responder.settings.file.language or "en"
            report(_WELCOME(language, name=self._name))
            if self._unsent:
                await self.ask("")
        lines = 0
        async for text in questions(self._interactive):
            lines += 1
            if text or self._options.as_json:
                await self.ask(text)
        return lines

    async def ask(self, text: str) -> Answer:
        question = Question(
            id=f"terminal:{uuid.uuid4().hex}",
            thread_id=f"{TERMINAL}:{self._name}",
            asker=TERMINAL,
            place=TERMINAL,
            text=self._offered.get(text, text),
            chosen=text in self._offered,
            files=self._unsent,
            direct=True,
            profile=self._profile,
        )
        request = Request(platform="terminal", question=question, asked_at=time.time(), address={})
        with suppress(RedisError):  # the turn will hit the same error, and explain it
            request = await self._services.responder.with_language(request)
        language = request.question.fixed_language or "en"  # for an empty line, which has none
        if not ((command := command_in(question)) and command.erases):
            self._unsent = ()
        is_empty = not (text or question.files)
        answer = (
            Answer.failure(_EMPTY(language), language)
            if is_empty
            else await self._waited_for(request)
        )
        while answer.pause:
            answer = await self._decided(request, answer)
        if answer.note:
            answer = await self._with_note_decided(request, answer)
        self._offered = {str(number): each for number, each in enumerate(answer.options, 1)}
        if self._options.as_json:
            print(json_line(answer), flush=True)
        else:
            await self._view.answer(answer)
            print(flush=True)
        return answer

    async def _decided(self, request: Request, paused: Answer) -> Answer:
        is_call = bool(paused.pause and paused.pause.kind == "tool")
        yes, language = self._options.yes and not is_call, paused.language
        if not yes and self._interactive:
            await self._view.answer(paused)
            yes = await agrees(_RUN_IT(language))
        request = request.with_question(thread_language=language)
        answer = await self._waited_for(request.with_decision(paused, TERMINAL, yes))
        if yes or self._interactive:
            return answer
        why = f"{paused.text}\n{(_CALL_NEEDS_A_PERSON if is_call else _NEEDS_YES)(language)}"
        return answer.model_copy(update={"text": why, "error": why})

    async def _with_note_decided(self, request: Request, answer: Answer) -> Answer:
        """Whoever runs the terminal is an admin, so a yes applies the note."""
        assert answer.note
        yes, language = self._options.yes and not answer.note.after_reading, answer.language
        if not yes and self._interactive:
            await self._view.answer(answer)
            yes = await agrees(_KEEP_IT(language))
            shown = Answer(text="", language=language, options=answer.options)
        elif yes:
            shown = answer
        else:
            why = (_NOTE_NEEDS_A_PERSON if self._options.yes else _NOTE_NEEDS_YES)(language)
            return answer.model_copy(update={"text": f"{answer.text}\n{why}"})
        given = Answered(request=request, rights=Rights(), answer=answer)
        reply = await self._services.teaching.confirm_note(given, self._profile, TERMINAL, yes)
        return shown.model_copy(update={"text": f"{shown.text}\n{reply.text}".strip()})

    async def _waited_for(self, request: Request) -> Answer:
        spin = self._err.is_terminal and not (self._options.trace or self._options.as_json)
        with (
            redirect_stdout(sys.stderr),  # a user's tool or its callback may print
            self._err.status(translate(request.question.language, "Thinking…"))
            if spin
            else nullcontext(),
        ):
            try:
                return await self._answer(request)
            except RedisError as error:
                return Answer.failure(redis_fault(error), "en")

    async def _answer(self, request: Request) -> Answer:
        async def on_step(step: Step) -> None:
            if self._options.trace:
                self._view.step(step)

        source = FileSource(self._files.download)
        return await answer_locally(self._services, request, TurnContext(on_step), source)
