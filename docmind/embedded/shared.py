"""A server shared by all commands with one DOCMIND_HOME. The first starts it; the last stops it."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from config.errors import SetupError
from docmind.embedded.process import LEASE, ServerCommand, launch, wait_until_ready
from docmind.embedded.programs import Program
from tools.locks import POLL_SECONDS, is_free, lock, locked, try_lock

# The first lock lets one command join or leave at a time. The supervisor holds the second.
_JOIN_LOCK, _RUNNING_LOCK = "door.lock", "running.lock"


@asynccontextmanager
async def shared_server(
    program: Program,
    folder: Path,
    prepare: Callable[[], tuple[ServerCommand, str]],
    answers: Callable[[str], Awaitable[bool]],
) -> AsyncIterator[str]:
    """Yields the server's URL. If none is running, `prepare` supplies its command and URL."""
    lease = None
    try:
        with writing_to(folder):
            async with locked(folder / _JOIN_LOCK):
                lease = await lock(folder / LEASE, shared=True)
                url = await _join_or_start(program, folder, prepare, answers)
        yield url
    finally:
        if lease:
            with lease, suppress(FileNotFoundError):  # the folder was deleted under us
                async with locked(folder / _JOIN_LOCK):
                    lease.close()
                    while _is_ending(folder):  # noqa: ASYNC110 (another process's state)
                        await asyncio.sleep(POLL_SECONDS)


async def _join_or_start(
    program: Program,
    folder: Path,
    prepare: Callable[[], tuple[ServerCommand, str]],
    answers: Callable[[str], Awaitable[bool]],
) -> str:
    async def once_ready() -> str:
        url = (folder / "url").read_text()
        await wait_until_ready(
            program, folder, lambda: answers(url), lambda: not is_free(folder / _RUNNING_LOCK)
        )
        return url

    while not (running := try_lock(folder / _RUNNING_LOCK)):
        try:
            return await once_ready()
        except SetupError:
            if not is_free(folder / _RUNNING_LOCK):  # otherwise it was stopping, so start another
                raise
    with running:
        job, url = prepare()
        (folder / "url").write_text(url)
        launch(job, holding=running)
    return await once_ready()


def _is_ending(folder: Path) -> bool:
    others_use_it = not is_free(folder / LEASE) and is_free(folder / LEASE, shared=True)
    return not others_use_it and not is_free(folder / _RUNNING_LOCK)


def private_folder(home: Path, name: str) -> Path:
    """A folder in the home that other users cannot look into."""
    folder = home.absolute() / name
    with writing_to(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid != os.geteuid():
            raise SetupError(
                f"{folder} belongs to another user. Run as that user, "
                "or set DOCMIND_HOME to a folder of your own."
            )
        folder.chmod(0o700)
    return folder


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"DocMind cannot write to {folder}: {error.strerror or error}. "
            "Set DOCMIND_HOME to a folder that you can write to and that has free space."
        ) from error
