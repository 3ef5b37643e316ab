"""The child process: answers requests, one JSON line each, until its input is closed."""

import json
import math
import os
import resource
import select
import signal
import sys
from contextlib import suppress
from typing import Any

_GRACE_SECONDS = 5
_QUIET_SECONDS = 0.05


def main(time_zone: str, memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no limit on address space
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    # Replies get a descriptor of their own, so that nothing a library prints can corrupt them.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    from tools.sql.duckdb.connection import Options
    from tools.sql.duckdb.querying.session import Session

    options = Options(time_zone, memory_bytes)
    session = Session(options)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        # The parent enforces the deadline. The alarm ends this process if the parent has died.
        signal.alarm(math.ceil(request["seconds"]) + _GRACE_SECONDS)
        reply: dict[str, Any]
        if request["task"] == "query":
            reply = session.answer(**request["arguments"])
        else:
            from tools.sql.duckdb.loading import tasks

            reply = tasks.answer(options, request["task"], request["arguments"])
        body = json.dumps(reply, ensure_ascii=False).encode(errors="replace")
        replies.write(b"%d\n%b" % (len(body), body))
        replies.flush()
        signal.alarm(0)
        if not select.select([sys.stdin], [], [], _QUIET_SECONDS)[0]:
            session.prepare()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
