"""Questions from standard input, one a line, without blocking the event loop."""

import asyncio
import codecs
import os
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import suppress

_LEAVE = {"exit", "quit", "退出", "終了", "salir"}
_YES = {"y", "yes", "是", "好", "はい", "s", "sí", "si"}


async def questions(interactive: bool) -> AsyncIterator[str]:
    async for line in _typed() if interactive else piped_lines():
        if line.strip().casefold() in _LEAVE:
            return
        yield line.strip()


async def agrees(prompt: str) -> bool:
    from prompt_toolkit import PromptSession

    session: PromptSession[str] = PromptSession(prompt)
    with suppress(EOFError, KeyboardInterrupt):
        return (await session.prompt_async()).strip().casefold() in _YES
    return False


async def _typed() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession

    session: PromptSession[str] = PromptSession("> ")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield await session.prompt_async()


async def piped_lines() -> AsyncIterator[str]:
    chunk = await _read()
    utf16 = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf-16" if utf16 else "utf-8-sig")("replace")
    rest = ""
    while chunk:
        *lines, rest = (rest + decoder.decode(chunk)).split("\n")
        for line in lines:
            yield line
        chunk = await _read()
    if rest := rest + decoder.decode(b"", final=True):
        yield rest


async def _read() -> bytes:
    # A daemon thread, as a pool's would keep the process alive until the next line came.
    chunk: Future[bytes] = Future()
    chunk.set_running_or_notify_cancel()

    def read() -> None:
        try:
            chunk.set_result(os.read(sys.stdin.fileno(), 65536))
        except (OSError, AttributeError):  # standard input is closed
            chunk.set_result(b"")

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(chunk)
