"""The local model's tokenizer, in a child process.

Loading it holds Python's lock on all threads for most of a second, and for several on a busy
machine. In the worker's own process, that would hold up acknowledgements and lease renewals.
"""

import json
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tools.child_process import ChildCrashed, ChildProcess, ChildStopped

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_MEMORY_BYTES = 4 * 10**9
_SECONDS = 120


class TokenizerProcess:
    """Turns texts into token ids. It is safe in threads."""

    def __init__(self, file: Path) -> None:
        self._file = os.fsencode(file)
        function = f"{__name__}:{_encode_in_child.__name__}"
        self._child = ChildProcess(function, memory_bytes=_MEMORY_BYTES)

    def encode(self, text: str) -> list[int]:
        """Blocks. Raises ChildError, or ValueError if the file is damaged."""
        arguments = self._file, text.encode(errors="replace")
        try:
            reply = self._child.call(*arguments, seconds=_SECONDS)
        except (ChildCrashed, ChildStopped):  # it may have been killed while it was idle
            reply = self._child.call(*arguments, seconds=_SECONDS)
        if isinstance(ids := json.loads(reply), str):
            raise ValueError(ids)
        return list(ids)

    def close(self) -> None:
        self._child.close()


def _encode_in_child(file: bytes, text: bytes) -> bytes:
    try:
        tokenizer = _loaded(os.fsdecode(file))
    except Exception as error:  # the library raises no narrower kind
        return json.dumps(str(error)).encode()
    return json.dumps(tokenizer.encode(text.decode()).ids).encode()


@cache
def _loaded(file: str) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(file)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
