"""The files that `--file` names, as if they were dropped into the thread."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from bots.http.downloads import NotDownloaded, too_large
from config.messages import Message
from graph.question import SharedFile

_UNREADABLE = Message("It could not be opened: {reason}.")


class LocalFiles:
    """Takes the place of a platform's downloads. It reads only the paths that it was given."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = {str(number): path for number, path in enumerate(paths)}
        self.shared = tuple(
            SharedFile(name=path.name, reference=number) for number, path in self._paths.items()
        )

    async def download(self, file: SharedFile, limit: int) -> bytes:
        path = self._paths[file.reference]
        try:
            if (await asyncio.to_thread(path.stat)).st_size > limit:
                raise too_large(limit)
            return await asyncio.to_thread(path.read_bytes)
        except OSError as error:
            raise NotDownloaded(_UNREADABLE.with_fields(reason=error.strerror)) from None
