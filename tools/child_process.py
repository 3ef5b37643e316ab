"""Runs a function in a Python child process, with limits on its memory and time.

This is for work whose cost a user controls, such as parsing a file. A crash, a hang or a lack of
memory then costs that one call. It is not a sandbox: the child can open what its parent can.
"""

import importlib
import os
import resource
import signal
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

# What Python needs to start and to find its packages. Any other variable may hold a secret.
_INHERITED = (
    *("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"),
    *("PYTHONNOUSERSITE", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)
# By default these reserve address space for each core, which would use up the memory limit.
_SMALL_RESERVATIONS = {"MALLOC_ARENA_MAX": "2", "OPENBLAS_NUM_THREADS": "1"}
_START_SECONDS = 60
_LENGTH = struct.Struct("!Q")
_OUT_OF_MEMORY = 3  # the child's exit status


class ChildError(Exception):
    """A call got no reply. The next call starts a new process."""


class ChildTimedOut(ChildError):
    """The call passed its deadline."""


class ChildCrashed(ChildError):
    """The process ran out of memory or crashed. In C code, the two look the same."""


class ChildStopped(ChildError):
    """The process could not start, or was stopped from outside. The request is not to blame."""


class ChildProcess:
    """A child that starts at the first call and serves one call after another.

    `function` is "package.module:name". It takes the byte strings of a call and returns bytes.
    It must catch its own errors, except MemoryError. `memory_bytes` limits the child's address
    space, which only Linux enforces.
    """

    def __init__(self, function: str, *, memory_bytes: int) -> None:
        self._arguments = [function, str(memory_bytes)]
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._calling = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, *arguments: bytes, seconds: float) -> bytes:
        """Blocks until the function returns. Raises ChildError."""
        with self._calling:
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                if self._closed:  # checked after the start, so that close() cannot miss a process
                    raise ChildStopped("it was closed")
                _send(process.stdin, f"{seconds} {len(arguments)}".encode(), *arguments)
                return _receive(process.stdout)
            except (BrokenPipeError, EOFError):
                with suppress(subprocess.TimeoutExpired):
                    process.wait(5)  # it has closed its pipes, and is about to exit
                self.release()
                raise self._error(process.returncode) from None
            except BaseException:
                self.release()
                raise

    def release(self) -> None:
        """Ends the process between calls, to free its memory. The next call starts another."""
        with self._calling:
            process, self._process = self._process, None
            if process:
                with suppress(BrokenPipeError), process:  # closes the pipes, and waits
                    process.kill()

    def close(self) -> None:
        """Kills the process, even during another thread's call, and refuses further calls."""
        self._closed = True
        if process := self._process:
            process.kill()
        self.release()

    def _start(self) -> subprocess.Popen[bytes]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        try:
            return subprocess.Popen(
                # Without -P, a file in the working directory could stand in for a module.
                [sys.executable, "-P", "-m", __name__, *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=inherited | _SMALL_RESERVATIONS,
            )
        except OSError as error:
            raise ChildStopped(error.strerror) from error

    def _error(self, status: int) -> ChildError:
        if self._closed:
            return ChildStopped("it was closed")
        if -status in (signal.SIGALRM, signal.SIGPROF):
            return ChildTimedOut()
        # Ctrl-C and service managers signal every process.
        if -status in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            return ChildStopped(signal.Signals(-status).name)
        if status < 0 or status == _OUT_OF_MEMORY:
            return ChildCrashed()
        return ChildStopped(f"exit status {status}")


def set_deadline(seconds: float, *, cpu_seconds: float = 0) -> None:
    """In the child: replaces the time that is left for this call. Zero means no limit."""
    # The alarm has no handler, so it ends the process even inside C code, or with the parent gone.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _send(pipe: IO[bytes], *messages: bytes) -> None:
    for message in messages:
        pipe.write(_LENGTH.pack(len(message)))
        pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    def exactly(count: int) -> bytes:
        if len(data := pipe.read(count)) < count:
            raise EOFError
        return data

    return exactly(*_LENGTH.unpack(exactly(_LENGTH.size)))


def _serve(target: str, memory_bytes: int) -> None:
    """The child's main loop. It ends when the parent closes the pipe, or dies."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no part of a reply
    with suppress(ValueError, OSError):  # there is a lower limit already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # short of memory, Linux then ends this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    for alarm in (signal.SIGALRM, signal.SIGPROF):
        signal.signal(alarm, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [alarm])
    set_deadline(_START_SECONDS)
    module, _, name = target.partition(":")
    function = getattr(importlib.import_module(module), name)
    while True:
        set_deadline(0)
        try:
            seconds, count = _receive(requests).split()
        except EOFError:
            return
        set_deadline(float(seconds))
        _send(replies, function(*[_receive(requests) for _ in range(int(count))]))


if __name__ == "__main__":
    try:
        _serve(sys.argv[1], int(sys.argv[2]))
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
