"""A result as a file that a spreadsheet opens safely."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import PurePosixPath

from bots.platform import Attachment
from bots.rendering.text import most
from tools.results import Cell, QueryResult

# Some spreadsheets skip blanks before a formula, and East Asian ones accept full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\u200b\ufeff]*[-=+@－＝＋＠]")
_NEGATIVE = re.compile(r"-[$€£¥]?(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?%?", re.ASCII)


def csv_file(
    result: QueryResult, name: str = "result.csv", *, max_bytes: int | None = None
) -> Attachment:
    """All the fetched rows, zipped if they exceed `max_bytes`.

    If even the zip is too large, it holds the first rows that fit, and its name says how many.
    """
    lines = [csv_line([column.name for column in result.columns]), *map(csv_line, result.rows)]
    lines[0] = "\ufeff".encode() + lines[0]
    if max_bytes is None or sum(map(len, lines)) <= max_bytes:
        return Attachment(name=name, content=b"".join(lines))
    total, stem = len(result.rows), PurePosixPath(name).stem

    def zipped(rows: int) -> Attachment:
        title = stem if rows == total else f"{stem}-first-{rows}-of-{total}-rows"
        return _zip(title, b"".join(lines[: rows + 1]))

    if len((whole := zipped(total)).content) <= max_bytes:
        return whole
    part = zipped(most(total, lambda rows: len(zipped(rows).content) <= max_bytes))
    if len(part.content) > max_bytes:
        raise ValueError(f"max_bytes={max_bytes} has no room even for the header of {name}.")
    return part


def csv_line(cells: Sequence[Cell]) -> bytes:
    line = io.StringIO()
    cells = [_inert(cell or "") for cell in cells]
    # Where the list separator is a semicolon, an unquoted one would start a new cell.
    risky = any(";" in cell or "\t" in cell for cell in cells if cell)
    csv.writer(line, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(cells)
    return line.getvalue().encode(errors="replace")


def _inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE.fullmatch(cell) else cell


def _zip(title: str, content: bytes) -> Attachment:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        # A ZipInfo has a fixed date, so that a retry uploads the same bytes.
        archive.writestr(zipfile.ZipInfo(f"{title}.csv"), content, zipfile.ZIP_DEFLATED)
    return Attachment(name=f"{title}.zip", content=packed.getvalue())
