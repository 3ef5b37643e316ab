"""What a child process runs for each request. Only a child imports this, since it loads DuckDB."""

import json
from functools import cache

from tools.sql.duckdb.connection import Options
from tools.sql.duckdb.loading import tasks
from tools.sql.duckdb.querying.session import Session


def answer(request: bytes) -> bytes:
    """Both the request and the reply are JSON."""
    fields = json.loads(request)
    options = Options(**fields["options"])
    if fields["task"] == "query":
        with _session(options).in_use() as session:
            reply = session.answer(**fields["arguments"])
    else:
        reply = tasks.answer(options, fields["task"], fields["arguments"])
    return json.dumps(reply, ensure_ascii=False).encode(errors="replace")


@cache
def _session(options: Options) -> Session:
    """One session lasts as long as the child does."""
    return Session(options)
