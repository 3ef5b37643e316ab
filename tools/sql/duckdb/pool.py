"""A bounded pool of warm child processes, each with a limit on its memory."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Any

_IMPORT_ROOT = Path(__file__).parents[3]
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")


class ChildDied(Exception):
    """The child process ended without a reply, which is how running out of memory can look."""


class ChildPool:
    """Starts a child when a request finds none idle, and ends one that has been idle too long."""

    def __init__(self, size: int, time_zone: str, memory_bytes: int, idle_seconds: float) -> None:
        self._slots = asyncio.Semaphore(size)
        self._arguments = (time_zone, str(memory_bytes))
        self._idle_seconds = idle_seconds
        self._children: dict[Process, asyncio.Task[int]] = {}  # each with the wait for its end
        self._idle: dict[Process, asyncio.TimerHandle] = {}

    @property
    def process_ids(self) -> list[int]:
        return [child.pid for child in self._children]

    async def request(self, task: str, seconds: float, **arguments: Any) -> dict[str, Any]:
        """The child's reply. On a timeout or a cancellation, the child is killed.

        The time spent waiting for a free child does not count towards `seconds`.
        """
        line = json.dumps({"task": task, "seconds": seconds, "arguments": arguments}) + "\n"
        async with self._slots:
            child = self._take_idle() or await self._start()
            try:
                async with asyncio.timeout(seconds):
                    reply = await _exchange(child, line.encode())
            except BaseException:
                _kill(child)
                # Once it has ended, the caller can safely remove what it was writing.
                await child.communicate()
                raise
            if reply.get("out_of_memory"):
                _kill(child)
            else:
                loop = asyncio.get_running_loop()
                self._idle[child] = loop.call_later(self._idle_seconds, self._retire, child)
            return reply

    async def close(self) -> None:
        for child in list(self._children):
            self._retire(child)
        await asyncio.gather(*self._children.values())

    def _take_idle(self) -> Process | None:
        while self._idle:
            # The most recently used comes first, so that the others can reach their idle limit.
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.returncode is None:
                return child
        return None

    def _retire(self, child: Process) -> None:
        if timer := self._idle.pop(child, None):
            timer.cancel()
        _kill(child)

    async def _start(self) -> Process:
        # The child gets none of DocMind's secrets.
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        paths = filter(None, [str(_IMPORT_ROOT), env.get("PYTHONPATH")])
        # Every malloc arena and BLAS thread would reserve some of the limited address space.
        env |= {
            "PYTHONPATH": os.pathsep.join(paths),
            "MALLOC_ARENA_MAX": "2",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = (sys.executable, "-P", "-m", f"{__package__}.child", *self._arguments)
        child = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env, start_new_session=True
        )
        self._children[child] = ended = asyncio.create_task(child.wait())
        ended.add_done_callback(lambda _: self._children.pop(child))
        return child


async def _exchange(child: Process, line: bytes) -> dict[str, Any]:
    assert child.stdin and child.stdout
    try:
        child.stdin.write(line)
        await child.stdin.drain()
        size = int(await child.stdout.readuntil())
        reply: dict[str, Any] = json.loads(await child.stdout.readexactly(size))
    except (ConnectionError, asyncio.IncompleteReadError) as error:
        raise ChildDied from error
    return reply


def _kill(child: Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
