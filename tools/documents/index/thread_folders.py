"""Each thread's files have an index of their own, which is deleted whole."""

import hashlib
import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from tools.documents.index.location import Location

_DEADLINE = "expires"  # an empty file, whose modification time is the deadline
_GONE = ".gone"
_SETTLING_SECONDS = 3600  # for a folder without a deadline, whose first file is being read


class ThreadFolders:
    """Creates and expires the index folders of threads. Every method blocks briefly."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def location(self, thread_id: str) -> Location:
        return Location(self._path / _name(thread_id))

    def alive(self, thread_id: str) -> Location | None:
        # Every question comes here. A Path would add each thread's name to Python's interned
        # strings, which version 3.12 never frees.
        deadline = _deadline(f"{self._path}/{_name(thread_id)}")
        return self.location(thread_id) if (deadline or 0) > time.time() else None

    def prepare(self, thread_id: str, seconds: int) -> Location:
        """A folder to add to, without the files that have expired."""
        location = self.location(thread_id)
        if (deadline := _deadline(location.path)) and deadline <= time.time():
            _delete(location.path)
        self.touch(thread_id, seconds)  # so that no file expires while this one is read
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        location.path.mkdir(exist_ok=True)
        return location

    def keep(self, thread_id: str, seconds: int) -> None:
        file, deadline = self.location(thread_id).path / _DEADLINE, time.time() + seconds
        with suppress(FileNotFoundError):  # it was forgotten meanwhile
            if not file.exists():  # a new file's time is now, which would mean "expired"
                partial = file.with_suffix(".partial")
                partial.touch()
                os.utime(partial, (deadline, deadline))
                partial.replace(file)
            os.utime(file, (deadline, deadline))

    def touch(self, thread_id: str, seconds: int) -> bool:
        """Extends the life of the thread's files, and returns whether it has any."""
        if alive := bool(self.alive(thread_id)):
            self.keep(thread_id, seconds)
        return alive

    def forget(self, thread_id: str) -> None:
        _delete(self.location(thread_id).path)

    def sweep(self) -> None:
        for folder in list(self._path.glob("*")):
            with suppress(FileNotFoundError):  # another process is sweeping too
                deadline = _deadline(folder) or folder.stat().st_mtime + _SETTLING_SECONDS
                if folder.suffix == _GONE or deadline <= time.time():
                    _delete(folder)


def _name(thread_id: str) -> str:
    return hashlib.sha256(thread_id.encode(errors="surrogatepass")).hexdigest()


def _deadline(folder: Path | str) -> float | None:
    try:
        return os.stat(f"{folder}/{_DEADLINE}").st_mtime  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None


def _delete(folder: Path) -> None:
    with suppress(FileNotFoundError):  # renamed first, so that nobody sees half of it
        shutil.rmtree(folder.rename(folder.with_name(uuid.uuid4().hex + _GONE)), ignore_errors=True)
