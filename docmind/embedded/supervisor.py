"""Runs one server for as long as any command holds a shared lock on its lease file.

This is a separate process, so that it outlives a command that was killed and can clean up after
it. It uses the standard library alone, to start at once.
"""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_GRACE_SECONDS = 20
_PR_SET_PDEATHSIG = 1


def supervise(job: dict[str, Any]) -> int:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    # This is never closed, so that once it is locked new commands wait until this process exits.
    lease = os.open(job["lease"], os.O_RDWR)
    server = _start(job)
    while not (abandoned := _is_abandoned(lease)) and not signals:
        if server.poll() is not None:
            if not (job["revive"] and server.returncode < 0):
                break
            _stop(server, job["stop_signal"])
            time.sleep(0.5)
            server = _start(job)
        time.sleep(0.05)
    _stop(server, job["stop_signal"])
    if abandoned and job["scratch"]:
        shutil.rmtree(Path(job["lease"]).parent, ignore_errors=True)
    return 0 if server.returncode == 0 else 1


def _is_abandoned(lease: int) -> bool:
    try:
        fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start(job: dict[str, Any]) -> subprocess.Popen[bytes]:
    def die_with_supervisor() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, job["stop_signal"])

    user, group = job["account"] or (None, None)
    try:
        return subprocess.Popen(
            job["command"],
            user=user,
            group=group,
            extra_groups=[] if job["account"] else None,
            umask=0o077,
            process_group=0,
            preexec_fn=die_with_supervisor,
        )
    except OSError as error:
        sys.exit(f"{job['command'][0]} cannot be run: {error.strerror}")


def _stop(server: subprocess.Popen[bytes], stop_signal: int) -> None:
    server.send_signal(stop_signal)
    with suppress(subprocess.TimeoutExpired):
        server.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(server.pid, signal.SIGKILL)  # the server and any children that it left
    server.wait()


if __name__ == "__main__":
    sys.exit(supervise(json.loads(sys.argv[1])))
