"""Logs as JSON lines on standard error, with the question's id and without secrets."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from redis.exceptions import RedisError

from config.errors import SetupError
from config.secrets import Redactor
from config.settings import Settings

_QUESTION: ContextVar[str | None] = ContextVar("question", default=None)
_OURS = ("bots", "config", "docmind", "graph", "tools")
_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# Any other error's text may quote a question or a row.
_QUOTABLE = (OSError, RedisError, SetupError)


@contextmanager
def about(question_id: str) -> Iterator[None]:
    """Adds the question's id to every line that is logged inside the block."""
    token = _QUESTION.set(question_id)
    try:
        yield
    finally:
        _QUESTION.reset(token)


def reason(error: BaseException) -> str:
    """An error's name, and as much of its text as cannot hold a question or a row."""
    said = str(error) if isinstance(error, _QUOTABLE) else ""
    if isinstance(error, RedisError):  # these quote the command, before or after the reason
        said = said.rpartition("caused error: ")[2].partition(", with args")[0]
    return ": ".join(filter(None, [type(error).__name__, said]))


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings, structured: bool) -> None:
        super().__init__()
        self._redact = Redactor(settings)
        self._everything = settings.docmind_log_questions
        self._structured = structured

    def format(self, record: logging.LogRecord) -> str:
        message = self._redact(record.getMessage())
        error = record.exc_info[1] if record.exc_info else None
        stack = self._redact(self._stack(error)) if error else None
        if not self._structured:
            return "\n".join(filter(None, [f"{record.levelname.lower()}: {message}", stack]))
        extra = {
            name: value if isinstance(value, int | float) else self._redact(str(value))
            for name, value in vars(record).items()
            if name not in _BUILT_IN
        }
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
            "question": _QUESTION.get(),
            **extra,
            "error": stack,
        }
        present = {name: value for name, value in line.items() if value is not None}
        return json.dumps(present, ensure_ascii=False)

    def _stack(self, error: BaseException) -> str:
        said = f"{type(error).__name__}: {error}" if self._everything else reason(error)
        return "".join([*traceback.format_tb(error.__traceback__), said])


def start_logging(settings: Settings, *, structured: bool) -> None:
    """Sets up JSON logs, or else plain warnings and errors for a person at the terminal."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings, structured))
    # Libraries stay at warnings: below that they log whole messages and requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    chosen = structured or "docmind_log_level" in settings.model_fields_set
    for name in _OURS:
        logging.getLogger(name).setLevel(settings.docmind_log_level if chosen else logging.WARNING)
