"""`docmind audit`: prints the audit log as a table, JSON, CSV or a summary."""

import shutil
import sys
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bots.rendering.text import json_text
from config.errors import SetupError
from docmind.audit import output
from docmind.audit.entry import AuditRecord
from docmind.audit.filters import Filters, period
from docmind.audit.log import AuditLog
from docmind.audit.summary import UsageSummary
from docmind.cli.runner import report, start
from docmind.storage.redis_store import open_store

_TABLE_ROWS = 50
_NONE = "No records match."


class AuditOptions(NamedTuple):
    """The flags of `docmind audit` that choose the period and the output format."""

    since: str | None
    until: str | None
    limit: int | None
    as_json: bool
    as_csv: bool
    summary: bool


async def run_audit(filters: Filters, options: AuditOptions) -> int:
    if options.as_csv and (options.as_json or options.summary):
        raise SetupError("--csv cannot go with --json or --summary. Leave one out.")
    settings = start()
    zone = ZoneInfo(settings.file.timezone)
    since, until = period(options.since, options.until, datetime.now(UTC), zone)
    async with open_store(settings, report, upgrade=False) as store:
        records = _matching(AuditLog(store.redis, settings).read(since, until), filters, options)
        if options.summary:
            await _summary(records, zone, options.as_json)
        elif options.as_json:
            async for found in records:
                print(json_text(output.fields_of(found, zone)))
        elif options.as_csv:
            print(output.CSV_HEADER, end="")
            async for found in records:
                print(output.csv_row(found, zone), end="")
        else:
            await _table(records, zone, options.limit or _TABLE_ROWS)
    sys.stdout.flush()  # now, so that the runner can handle a closed pipe
    return 0


async def _matching(
    records: AsyncIterator[AuditRecord], filters: Filters, options: AuditOptions
) -> AsyncIterator[AuditRecord]:
    count = 0
    async for found in records:
        if filters.match(found):
            yield found
            if (count := count + 1) == options.limit:
                return


async def _summary(records: AsyncIterator[AuditRecord], zone: ZoneInfo, as_json: bool) -> None:
    summary = UsageSummary(zone)
    async for found in records:
        summary.add(found)
    if as_json or summary.by("day"):
        print(*(output.summary_json if as_json else output.summary_table)(summary), sep="\n")
    else:
        report(_NONE)


async def _table(records: AsyncIterator[AuditRecord], zone: ZoneInfo, limit: int) -> None:
    rows: list[list[str]] = []
    note = f"Times are in {zone}."
    async for found in records:
        if len(rows) == limit:
            note += f" These are the latest {limit}; --limit shows more."
            break
        rows.append(output.table_row(found, zone))
    if rows:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        print(
            *output.table([output.TABLE_HEADER, *rows], range(7, 10), width), sep="\n", flush=True
        )
    report(note if rows else _NONE)
