"""Reads CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tools.documents.readers.chunking.tables import numbered, sheet_passages
from tools.documents.readers.document import Passage

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# The comma is listed late, to lose a tie, because numbers and sentences contain it too.
_DELIMITERS = "\t;|,，"
_AS_TEXT = re.compile(r'="(.*)"')  # how exports keep Excel from dropping leading zeros


def passages(text: str) -> list[Passage]:
    """Rows are numbered as a spreadsheet shows them: a quoted line break starts no row."""
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        sample = text[:100_000]
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    rows = (
        [match[1] if (match := _AS_TEXT.fullmatch(cell)) else cell for cell in record]
        for record in _records(text, delimiter)
    )
    return list(sheet_passages(numbered(rows)))


def _regularity(sample: str, delimiter: str) -> int:
    """How many records agree on having the same number of fields, and more than one."""
    widths = Counter(len(record) for record in islice(_records(sample, delimiter), 200))
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    # One column of sentences has some commas too.
    return agreeing if agreeing >= 2 or widths[1] == 0 else 0


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="").readlines()
    at = 0
    while at < len(lines):
        rest = (lines[index] for index in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for record in reader:
                done = reader.line_num
                yield record
            return
        except csv.Error:
            # A stray quote must not swallow the rows after it.
            yield _loosely(lines[at + done], delimiter)
            at += done + 1


def _loosely(line: str, delimiter: str) -> list[str]:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
