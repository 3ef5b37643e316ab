"""A bounded pool of warm child processes, each with a limit on its memory."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tools.child_process import ChildCrashed, ChildProcess, ChildStopped


class ChildPool:
    """Starts a child when a request finds none idle, and ends one that has been idle too long."""

    def __init__(self, size: int, time_zone: str, memory_bytes: int, idle_seconds: float) -> None:
        self._slots = asyncio.Semaphore(size)
        # Long queries wait in threads of their own, and so never use up the loop's shared ones.
        self._threads = ThreadPoolExecutor(size, "duckdb")
        self._options = {"time_zone": time_zone, "memory_bytes": memory_bytes}
        self._memory_bytes = memory_bytes
        self._idle_seconds = idle_seconds
        self._children: set[ChildProcess] = set()
        self._idle: dict[ChildProcess, asyncio.TimerHandle] = {}
        self._closed = False

    @property
    def child_count(self) -> int:
        return len(self._children)

    async def request(self, task: str, seconds: float, **arguments: Any) -> dict[str, Any]:
        """The child's reply. Raises ChildError. On an error or a cancellation the child is killed.

        The time spent waiting for a free child does not count towards `seconds`.
        """
        request = {"task": task, "options": self._options, "arguments": arguments}
        loop = asyncio.get_running_loop()
        async with self._slots:
            if self._closed:
                raise ChildStopped("DocMind is shutting down")
            child = self._take()
            try:
                reply = await loop.run_in_executor(self._threads, _call, child, request, seconds)
            except BaseException:
                self._end(child)
                raise
            self._idle[child] = loop.call_later(self._idle_seconds, self._end, child)
            return reply

    def close(self) -> None:
        self._closed = True
        for child in list(self._children):
            self._end(child)
        self._threads.shutdown(wait=False)

    def _take(self) -> ChildProcess:
        if self._idle:
            # The most recently used comes first, so that the others can reach their idle limit.
            child, timer = self._idle.popitem()
            timer.cancel()
            return child
        child = ChildProcess(f"{__package__}.child:answer", memory_bytes=self._memory_bytes)
        self._children.add(child)
        return child

    def _end(self, child: ChildProcess) -> None:
        """Returns once it has ended, so that a caller can remove what it was writing."""
        if timer := self._idle.pop(child, None):
            timer.cancel()
        self._children.discard(child)
        child.close()


def _call(child: ChildProcess, request: dict[str, Any], seconds: float) -> dict[str, Any]:
    reply: dict[str, Any] = json.loads(child.call(json.dumps(request).encode(), seconds=seconds))
    if reply.get("out_of_memory"):
        raise ChildCrashed
    return reply
