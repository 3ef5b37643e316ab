"""Starts a server under a supervisor, and waits until it answers."""

import asyncio
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from tenacity import Retrying, stop_after_attempt

from config.errors import SetupError
from docmind.embedded.programs import Program
from tools.locks import POLL_SECONDS, lock

HOST = "127.0.0.1"
LEASE, LOG = "users.lock", "server.log"
_START_SECONDS = 120
_PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class ServerCommand:
    """A command for the supervisor to run, and how to stop it."""

    command: Sequence[str | Path]
    folder: Path  # holds the log and the lease file, whose lock keeps the job running
    environment: Mapping[str, str] = field(default_factory=dict)
    account: tuple[int, int] | None = None
    stop_signal: int = signal.SIGTERM
    scratch: bool = False  # whether to delete the folder when the lease ends
    revive: bool = False  # whether to restart the server if a signal kills it


def launch(job: ServerCommand, holding: BinaryIO | None = None) -> subprocess.Popen[bytes]:
    """Starts the job's supervisor, which keeps the lock `holding` until it exits."""
    orders = {
        "command": [str(word) for word in job.command],
        "lease": str(job.folder / LEASE),
        "account": job.account,
        "stop_signal": job.stop_signal,
        "scratch": job.scratch,
        "revive": job.revive,
    }
    script = Path(__file__).with_name("supervisor.py")
    with (job.folder / LOG).open("wb") as log:
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", script, json.dumps(orders)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=job.folder,
            # The server must not inherit the user's secrets, locale, PG* or OLLAMA_* settings.
            env={"PATH": os.defpath, "LC_ALL": "C", **job.environment},
            pass_fds=[holding.fileno()] if holding else [],
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
    threading.Thread(target=supervisor.wait, daemon=True).start()
    return supervisor


async def exit_code(supervisor: subprocess.Popen[bytes]) -> int:
    while supervisor.returncode is None:  # noqa: ASYNC110 (it may outlive any one event loop)
        await asyncio.sleep(POLL_SECONDS)
    return supervisor.returncode


async def succeeds(job: ServerCommand, meanwhile: Callable[[], None]) -> bool:
    """Runs a job to its end, calling `meanwhile` every few seconds. Cancelling ends the job."""
    lease = await lock(job.folder / LEASE, shared=True)
    with lease:
        ended = asyncio.ensure_future(exit_code(launch(job)))
        try:
            while not (await asyncio.wait([ended], timeout=_PROGRESS_SECONDS))[0]:
                meanwhile()
        finally:
            lease.close()
            await ended
    return ended.result() == 0


async def wait_until_ready(
    program: Program,
    folder: Path,
    answers: Callable[[], Awaitable[bool]],
    is_running: Callable[[], bool],
) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not await answers():
        if not is_running() or time.monotonic() > deadline:
            raise start_failure(program, folder)
        await asyncio.sleep(POLL_SECONDS)


def log_lines(folder: Path) -> list[str]:
    return (folder / LOG).read_text("utf-8", "replace").strip().splitlines() or ["(nothing)"]


def start_failure(program: Program, folder: Path) -> SetupError:
    said = "".join(f"\n    {line}" for line in log_lines(folder)[-6:])
    return SetupError(
        f"The embedded {program.title} did not start in {folder}. It said:{said}\n"
        f"Fix that and try again, or {program.instead}."
    )


def free_port() -> int:
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    try:
        return Retrying(stop=stop_after_attempt(100), reraise=True)(_bind_random_port)
    except OSError as error:
        raise SetupError(
            f"No port can be opened on {HOST}: {error.strerror}. Check the loopback interface."
        ) from None


def _bind_random_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, port := 12_000 + secrets.randbelow(20_000)))
    return port
