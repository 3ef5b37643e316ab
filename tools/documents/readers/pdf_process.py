"""Reads a PDF in a process of its own, so that a crash or a hang in PDFium costs only that file."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from tools.documents.readers.document import Document, NotNow, Passage, Unreadable, explained
from tools.documents.readers.ocr import Ocr

_PAGE_SECONDS = 60
_BYTES, _BYTES_WITH_OCR = 2 * 10**9, 8 * 10**9  # OCR reserves far more than it uses
_FIX = "Print it to a new PDF, or split it up."


def read(data: bytes, *, with_ocr: bool) -> Document:
    arguments = [_PAGE_SECONDS, _BYTES_WITH_OCR if with_ocr else _BYTES, with_ocr]
    command = [sys.executable, "-P", "-m", __name__, json.dumps(arguments)]
    try:
        done = subprocess.run(
            command, input=data, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as error:
        raise NotNow(f"Its reader could not start ({error.strerror}). Try again.") from error
    if -done.returncode == signal.SIGALRM:
        raise Unreadable(f"One of its pages took over {_PAGE_SECONDS} seconds to read. {_FIX}")
    # Ctrl-C and service managers signal every process. The file must be tried again.
    if done.returncode > 0 or -done.returncode in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        raise NotNow("Its reader was stopped, or could not start. Try again.")
    if done.returncode:
        raise Unreadable(f"It crashed the PDF reader, or needs too much memory. {_FIX}")
    result = json.loads(done.stdout)
    if isinstance(result, dict):
        raise (NotNow if result["passing"] else Unreadable)(result["why"])
    passages, warnings = result
    return Document([Passage(*each) for each in passages], warnings)


def _main(seconds: int, most_bytes: int, with_ocr: bool) -> None:
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints is no part of the result
    with suppress(ValueError, OSError):  # there is a lower limit already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # short of memory, Linux then ends this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Without a handler the alarm ends the process, even inside C code and with its parent gone.
    wind_up = partial(signal.alarm, seconds)
    result: Document | dict[str, object]
    try:
        with explained():
            from tools.documents.readers import pdf

            data = sys.stdin.buffer.read()
            wind_up()
            result = pdf.read(data, Ocr() if with_ocr else None, wind_up)
    except Unreadable as error:
        result = {"why": str(error), "passing": isinstance(error, NotNow)}
    signal.alarm(0)
    with output:
        json.dump(result, output)


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
