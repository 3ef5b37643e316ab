"""Reads an index's state from its folder, without loading LanceDB."""

import json
import uuid
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple

from config.errors import SetupError
from tools.locks import locked

# Raise it whenever an older DocMind could misread an index, or would find words differently.
FORMAT = 1


class IndexState(NamedTuple):
    """Which index a folder holds, and whether it has any passages."""

    id: str  # tells an index from one that was built in its place
    filled: bool  # it has passages, or is about to


class Location:
    """The folder of one index, with its format marker and its write lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path / "index.json"

    def state(self) -> IndexState | None:
        """The index's state, or None if the folder holds no index."""
        try:
            fields = json.loads(self._file.read_bytes())
            if fields["format"] > FORMAT:
                raise SetupError(
                    f"The index in {self.path} has format {fields['format']}, from a newer "
                    f"DocMind; this one reads up to format {FORMAT}. Nothing was changed. "
                    "Upgrade DocMind, or set DOCMIND_INDEX_DIR to another folder."
                )
            return IndexState(fields["id"], fields["filled"])
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self.fault(error) from None

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the documents' text

    def mark(self, *, filled: bool) -> None:
        """Writes the index's state. The caller must hold the lock."""
        before = self.state()
        state = IndexState(before.id if before else uuid.uuid4().hex, filled)
        if state != before:
            partial = self._file.with_suffix(".partial")
            partial.write_text(json.dumps({"format": FORMAT, **state._asdict()}))
            partial.replace(self._file)

    def writing(self, on_wait: Callable[[], None]) -> AbstractAsyncContextManager[None]:
        return locked(self.path / "write.lock", on_wait)

    def fault(self, error: Exception) -> SetupError:
        cause = getattr(error, "strerror", None) or type(error).__name__
        return SetupError(
            f"The index in {self.path} cannot be used ({cause}). Check that the folder can be "
            "written to and its disk has room. If it is damaged, delete it and run `docmind index`."
        )
