"""Runs a command: its settings, its signals, and its errors as messages."""

import asyncio
import io
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn

from redis.exceptions import RedisError

from bots.rendering.text import printable
from config.errors import SetupError
from config.load import Need, load_settings
from config.settings import Settings
from docmind.platforms import PLATFORMS
from docmind.storage.redis_probe import diagnose
from docmind.telemetry.logs import reason, start_logging
from tools.sql.engines import check_url


def report(line: str) -> None:
    """The line may quote a file or its name, which must not drive the terminal."""
    print(printable(line), file=sys.stderr, flush=True)


def redis_fault(error: RedisError) -> str:
    unknown = f"Redis failed ({reason(error).rstrip('.')}). Check on it, and try again."
    return diagnose(error) or unknown


def start(*needs: Need, structured_logs: bool = False) -> Settings:
    settings = load_settings(
        needs, tools=_tool_names, check_database_url=check_url, platforms=PLATFORMS
    )
    start_logging(settings, structured=structured_logs)
    return settings


def _tool_names() -> list[str]:
    # It takes seconds, and most commands need no tool.
    from tools.registry import CONTROL_TOOLS, REGISTRY

    return [*REGISTRY, *CONTROL_TOOLS]


def run(
    command: Coroutine[Any, Any, int],
    interrupted: int = 130,
    loop: Callable[[], asyncio.AbstractEventLoop] | None = None,
) -> NoReturn:
    """`interrupted` is the exit status after Ctrl-C or SIGTERM."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        with asyncio.Runner(loop_factory=loop) as runner:
            status = runner.run(_cancellable(command))
    except (asyncio.CancelledError, KeyboardInterrupt):
        status = interrupted
    except SetupError as error:
        report(str(error))
        status = 2
    except RedisError as error:
        report(redis_fault(error))
        status = 1
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.exit(status)


async def _cancellable(command: Coroutine[Any, Any, int]) -> int:
    task = asyncio.create_task(command)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    return await task
