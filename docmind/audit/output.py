"""Formats audit records and summaries as tables, JSON and CSV, with no control characters."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from bots.rendering.tables.csv_file import csv_line
from bots.rendering.text import display_width, json_text, most, one_line, printable
from docmind.audit.cost import dollars
from docmind.audit.entry import AuditedCall, AuditEntry, AuditRecord
from docmind.audit.filters import profile_name
from docmind.audit.summary import FIGURES, GROUPS, Sums, UsageSummary
from tools.text import shorten

_FIELDS = [name for name in AuditEntry.model_fields if name not in ("format", "at", "name", "cost")]
# New columns go last, so that a script that counts columns keeps working.
_COLUMNS = ("id", "time", *_FIELDS, "ratings", "undelivered", "reasons", "name", "cost")
CSV_HEADER = "\ufeff" + csv_line(_COLUMNS).decode()
TABLE_HEADER = (
    "time",
    "user",
    "name",
    "place",
    "profile",
    "outcome",
    "tools",
    "tokens",
    "cost",
    "s",
    "rated",
    "question",
)


def fields_of(found: AuditRecord, zone: ZoneInfo) -> dict[str, Any]:
    time = datetime.fromtimestamp(found.entry.at, zone).isoformat(timespec="milliseconds")
    fields = {
        "id": found.id,
        "time": time,
        **found.entry.model_dump(exclude={"format", "at"}),
        **found.marks.model_dump(exclude={"format"}),
    }
    return {name: fields[name] for name in _COLUMNS}


def csv_row(found: AuditRecord, zone: ZoneInfo) -> str:
    fields = fields_of(found, zone) | {"profile": profile_name(found.entry.profile)}
    return csv_line([_cell(fields[name]) for name in _COLUMNS]).decode()


def _cell(value: object) -> str:
    return "" if value is None else printable(value) if isinstance(value, str) else json_text(value)


def table_row(found: AuditRecord, zone: ZoneInfo) -> list[str]:
    entry, ratings = found.entry, list(found.marks.ratings.values())
    kind = f"[{entry.decision}] " if entry.decision else "[scheduled] " if entry.schedule else ""
    counts = {"+": ratings.count("up"), "-": ratings.count("down")}
    return [
        f"{datetime.fromtimestamp(entry.at, zone):%Y-%m-%d %H:%M:%S}",
        entry.user,
        shorten(found.entry.name or "-", 24),
        entry.place,
        profile_name(entry.profile) or "-",
        entry.outcome + (", undelivered" if found.marks.undelivered else ""),
        shorten(", ".join(map(_call, entry.calls)), 40),
        str(entry.tokens_in + entry.tokens_out),
        dollars(entry.cost),
        f"{entry.seconds:.1f}",
        " ".join(f"{sign}{count}" for sign, count in counts.items() if count),
        kind + shorten(entry.question, 200),
    ]


def _call(call: AuditedCall) -> str:
    name = {"query_sql_database": "sql", "query_knowledge_base": "documents"}.get(call.tool)
    note = call.outcome if call.outcome != "ok" else call.rows
    return (name or call.tool) + ("" if note is None else f"({note})")


def table(rows: Sequence[Sequence[str]], right: range, width: int | None = None) -> Iterator[str]:
    """Yields aligned lines. Only the last column is shortened to fit `width`."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    room = max(30, width - sum(widths[:-1]) - 2 * len(widths)) if width else None
    for row in cells:
        row[-1] = _fitted(row[-1], room) if room else row[-1]
        gaps = (" " * (each - display_width(cell)) for each, cell in zip(widths, row, strict=True))
        yield "  ".join(
            gap + cell if at in right else cell + gap
            for at, (gap, cell) in enumerate(zip(gaps, row, strict=True))
        ).rstrip()


def _fitted(text: str, room: int) -> str:
    return shorten(text, most(len(text), lambda chars: display_width(text[:chars]) <= room))


def summary_json(summary: UsageSummary) -> Iterator[str]:
    yield json_text({"by": "total", "name": None, **summary.total()})
    for group in GROUPS:
        for name, sums in summary.by(group).items():
            person = {"user_name": summary.names.get(name)} if group == "user" else {}
            yield json_text({"by": group, "name": name, **person, **sums})


def summary_table(summary: UsageSummary) -> Iterator[str]:
    def row(name: str, sums: Sums) -> list[str]:
        cells = {figure: f"{sums[figure]:,.0f}" for figure in FIGURES}
        cells["cost"] = dollars(None if sums["unpriced"] and not sums["cost"] else sums["cost"])
        return [name, *cells.values()]

    rows = [["", *FIGURES], row("total", summary.total())]
    for group in GROUPS:
        rows += [[name, *[""] * len(FIGURES)] for name in ("", f"by {group}")]
        for name, sums in summary.by(group).items():
            person = summary.names.get(name) if group == "user" else None
            rows.append(row(f"{name} ({person})" if person else name or "-", sums))
    return table(rows, right=range(1, len(FIGURES) + 1))
