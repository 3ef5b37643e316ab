"""The real DocMind, in this process or as the real command."""

import asyncio
import inspect
import json
import os
import sys
import tempfile
import time
import uuid
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from config.load import VARIABLES, load_settings
from docmind.app.serve import serve
from docmind.app.wiring import open_services
from docmind.storage.redis_store import open_store
from graph.question import Question
from tools.sql.engines import check_url

NOWHERE = Path(__file__).parent  # holds no .env and no docmind.toml
_PYTHON = {
    "PYTHONSAFEPATH": "1",  # or discord.py in that folder would hide the library
    "PYTHONDONTWRITEBYTECODE": "",  # so that only the first process compiles the project
}


def settings_from(env):
    return load_settings(environ=env, folder=NOWHERE, check_database_url=check_url)


def configured(env, text):
    """The environment, with a docmind.toml of this text."""
    path = Path(env["DOCMIND_HOME"]).with_name("docmind.toml")
    path.write_text(text, "utf-8")
    return env | {"DOCMIND_CONFIG": str(path)}


async def until(condition, timeout=60):
    """Waits for a function, sync or async, to return something true, and returns that."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, (
            f"not within {timeout} s: {inspect.getsource(condition)}"
        )
        await asyncio.sleep(0.02)


@asynccontextmanager
async def serving(env, role="all"):
    settings = settings_from(env)
    async with open_store(settings, print) as store:
        service = asyncio.create_task(serve(settings, store, role))
        try:
            yield service
        finally:
            service.cancel()
            with suppress(asyncio.CancelledError):
                await service


@asynccontextmanager
async def asking(env, profile=None):
    """Yields ask(text, thread), which puts a question straight to the agent."""
    settings = settings_from(env)
    async with open_store(settings, print) as store, open_services(settings, store) as services:

        async def ask(text, thread="t", *, id=None, context=None, fence=None, **fields):
            question = Question(
                id=id or uuid.uuid4().hex,
                thread_id=thread,
                asker="test:U1",
                place="test:C1",
                text=text,
                **fields,
            )
            return await ask.agent.answer(question, context, fence)

        ask.agent = services.responder.agents[services.local_profile(profile)].agent
        yield ask


async def _start(env, arguments, cwd=NOWHERE, python=sys.executable, **streams):
    inherited = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    command = [python, "-m", "docmind", *arguments]
    return await asyncio.create_subprocess_exec(
        *command, env=inherited | _PYTHON | env, cwd=cwd, **streams
    )


@asynccontextmanager
async def spawned(env, *arguments, **options):
    """The running command. `process.log()` is its standard error so far."""
    with tempfile.NamedTemporaryFile("ab") as errors:
        options = {"stdin": asyncio.subprocess.DEVNULL, "stderr": errors, **options}
        process = await _start(env, arguments, **options)
        process.log = lambda: Path(errors.name).read_text("utf-8", "replace")
        try:
            yield process
        except BaseException:
            print(process.log()[-20_000:], file=sys.stderr)
            raise
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


async def run(env, *arguments, input="", cwd=NOWHERE, python=sys.executable):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await _start(env, arguments, cwd, python, **pipes)
    try:
        out, err = await process.communicate(input.encode() if isinstance(input, str) else input)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return Ran(process.returncode, out.decode(), err.decode())
