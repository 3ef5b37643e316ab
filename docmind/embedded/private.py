"""The base class of a server that one process owns, with its data in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from docmind.embedded.process import LEASE, ServerCommand, exit_code, launch, wait_until_ready
from docmind.embedded.programs import Program
from tools.locks import lock


class PrivateServer(ABC):
    """A server that runs inside `async with`. If it dies, `start` restarts it with its data."""

    program: Program
    supervisor: subprocess.Popen[bytes] | None = None

    @abstractmethod
    async def prepare(self) -> ServerCommand:
        """Creates the server's files in `self.folder`, and returns the command that runs it."""

    @abstractmethod
    async def answers(self) -> bool: ...

    async def __aenter__(self) -> Self:
        # Root's own TMPDIR may be closed to the account that the server runs as.
        parent = "/tmp" if os.geteuid() == 0 and os.access("/tmp", os.W_OK) else None
        self.folder = Path(tempfile.mkdtemp(prefix="docmind-", dir=parent))
        self._lease = await lock(self.folder / LEASE, shared=True)
        try:
            self._job = await self.prepare()
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._lease.close()
        if self.supervisor:
            await exit_code(self.supervisor)
        shutil.rmtree(self.folder, ignore_errors=True)

    async def start(self) -> None:
        supervisor = self.supervisor = launch(self._job)
        await wait_until_ready(
            self.program, self.folder, self.answers, lambda: supervisor.returncode is None
        )
