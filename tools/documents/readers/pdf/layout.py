"""Makes lines, columns, paragraphs and table rows of the text that is placed on a page."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from statistics import median

from tools.documents.readers.chunking.prose import LIMIT, clean, size
from tools.documents.readers.formatting import inline
from tools.documents.readers.pdf.columns import Columns
from tools.documents.readers.pdf.placed import Line, PlacedText, figures

BREAK_HYPHEN = "\u2010"  # at the end of a line, where it may or may not belong to the word
_EMPTY_CELL = "\ufdd1"  # stands for a tab at the start of a row, which chunking would strip
_HEADER = 200
_BULLETS = set("•●▪◦·➢\uf0a7\uf0b7")
_ENDED = re.compile(r"[.!?:。！？：][\"'”’）)]?$")
_ITEM = re.compile(r"[-•●▪◦·*]|\(?\d{1,2}[.)、]\s|[（(]?[一二三四五六七八九十]+[、）)]")
# Fonts map these look-alikes, ligatures and radicals, to the same glyphs as the real letters.
_LOOK_ALIKE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5\uf900-\ufad9]")
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙",
)


class Pages:
    """Cuts a file's pages into chunks, in order, since a table may run on from page to page."""

    def __init__(self) -> None:
        self._columns = Columns()
        self._header: Line = []
        self._row: Line = []  # the last full row under it

    def chunks(self, pieces: list[PlacedText]) -> Iterator[str]:
        """A page's chunks. One that starts inside a table opens with the table's header."""
        lines = [_closed_up(line) for line in _in_reading_order(_lines(pieces))]
        if not lines:
            return
        lines = self._columns.assign(lines)
        headers = list(self._headers(lines))
        parts = list(_joined(lines))
        for at in range(1, len(parts)):
            if not parts[at - 1].endswith("\n"):  # a wrapped cell goes on in the same row
                parts[at] = parts[at].lstrip(_EMPTY_CELL)
        ends = list(accumulate(map(len, parts)))
        text = "".join(parts)
        start = -1
        for part in inline.split(text, LIMIT - max(map(size, headers))):
            start = max(start, text.find(part.strip("~"), start + 1))  # a cut may add marks
            header = headers[bisect_right(ends, start)]
            chunk = f"{header}\n{part}".lstrip().replace("\n\n", "\n")
            yield chunk.replace(_EMPTY_CELL, "\t")

    def _headers(self, lines: list[Line]) -> Iterator[str]:
        """For each line, the header of the table that it is a later row of, or nothing."""
        resumed = self._resumed_at(lines)
        header = self._header if resumed >= 0 else []
        row, self._row = self._row, []
        for at, line in enumerate(lines):
            apart = line[0].top - lines[at - 1][-1].bottom > 2.5 * line[0].height
            prose = header and len(line) == 1 and line[0].left < header[0].right
            if at > resumed and (apart or (prose and line[0].right > header[-1].left)):
                header = []
            # A row of words continues the table, unless a heading separates it from the figures.
            parted = len(lines[at - 1]) == 1 and (not row or figures(row))
            fresh = len(line) > len(header) or (len(line) == len(header) and parted)
            if at > resumed and fresh and _is_header(line, lines[at + 1 : at + 7]):
                header, row = line, []
                yield ""
                continue
            if header and _cell_count(line) == _cell_count(header):
                row = line
            if header and at >= len(lines) - 3:  # below it may come a footer
                self._header, self._row = header, row
            yield _text(header)

    def _resumed_at(self, lines: list[Line]) -> int:
        """The line at which the last page's table goes on in the same columns, or -1."""
        for at, line in enumerate(lines[:8]):
            if _text(line) == _text(self._header):
                break
            if at == self._columns.resumed_at and figures(line):
                return at
            if len(line) == len(self._row):
                pairs = zip(line[1:], self._row[1:], strict=True)
                if all(min(abs(a.left - b.left), abs(a.right - b.right)) < 1 for a, b in pairs):
                    return at
        return -1


def _lines(pieces: list[PlacedText]) -> list[Line]:
    lines: list[Line] = []
    for piece in pieces:
        text = _LOOK_ALIKE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), piece.text)
        piece = piece._replace(text=clean(text).translate(_RADICALS).strip())
        if not piece.text:
            continue
        last = lines[-1][-1] if lines else None
        if last and piece.left > last.left and piece.top < last.bottom and piece.bottom > last.top:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return lines


def _in_reading_order(lines: list[Line]) -> Iterator[Line]:
    """Most programs write one column after another. OCR and some printers go straight across."""
    pairs = [line for line in lines if _is_two_columns(line)]
    if len(pairs) < 3:
        yield from lines
        return
    gutter = median(line[1].left - line[1].height / 2 for line in pairs)

    def is_divided(line: Line) -> bool:
        return not any(piece.left < gutter < piece.right for piece in line)

    for divided, group in groupby(lines, is_divided):
        run = list(group)
        across = [line for line in run if line[0].left < gutter <= line[-1].left]
        prose = [line for line in across if _is_two_columns(line)]
        # The cells of a table start again on each line; a column's sentences run on.
        running = sum(not line[0].text[0].isupper() for line in prose)
        if divided and len(prose) >= max(3, len(across) / 2) and running >= len(prose) / 3:
            yield from filter(None, ([p for p in line if p.left < gutter] for line in run))
            rest = filter(None, ([p for p in line if p.left >= gutter] for line in run))
            yield from _in_reading_order(list(rest))
        else:
            yield from run


def _is_two_columns(line: Line) -> bool:
    """Whether two or more long texts of about the same width stand side by side."""
    widths = [piece.width for piece in line]
    long = all(size(piece.text) >= 22 for piece in line)
    return len(line) > 1 and long and min(widths) > 0.7 * max(widths)


def _closed_up(line: Line) -> Line:
    """The gap after a bullet, or after a full stop in justified text, divides no cells."""
    closed = line[:1]
    for piece in line[1:]:
        last = closed[-1]
        near = piece.left - last.right < 2 * piece.height
        if (near and last.text[-1] in ".,;:!?") or (len(closed) == 1 and last.text in _BULLETS):
            closed[-1] = last._replace(text=f"{last.text} {piece.text}", right=piece.right)
        else:
            closed.append(piece)
    return closed


def _joined(lines: list[Line]) -> Iterator[str]:
    """Each line with what follows it: nothing or a space where it wraps, else a break."""
    steps = [b[0].top - a[0].top for a, b in pairwise(lines) if b[0].top > a[0].top]
    pitch = median(steps) if steps else 0
    rows = [b[0].top - a[0].top for a, b in pairwise(lines) if len(a) > 1 and len(b) > 1]
    row_pitch = median(rows) if rows else math.inf
    page = " ".join(map(_text, lines))
    for at, (line, following) in enumerate(pairwise(lines)):
        text, this, below = _text(line), line[-1], following[0]
        widest = max(below.width, lines[at - 1][-1].width if at else 0)
        full = this.width > 0.8 * widest and size(this.text) >= 20
        apart = below.top - this.top > min(1.35 * pitch, 2.5 * this.height)
        indented = 0.7 < (below.left - this.left) / (this.height or 1) < 5
        chinese = size(text[-1] + below.text[0]) > 4  # which wraps in the middle of a word
        in_table = any(len(near) > 1 for near in lines[max(at - 2, 0) : at + 5])
        aligned = abs(below.left - this.left) < 1
        # A row with only its first cell filled must not run into the next row.
        if in_table and below.top - this.top > 0.9 * row_pitch and this.width < 25 * this.height:
            apart = True
        in_cell = in_table and aligned and this.width > 0.8 * below.width
        is_row = len(line) > 1 and (apart or not full or len(following) > 1)
        if text.endswith(BREAK_HYPHEN):
            before, after = text[:-1].rpartition(" ")[2], re.split(r"\W", below.text)[0]
            kept = not after.islower() or f"{before}-{after}" in page
            yield text[:-1] + ("-" if kept else "")
        elif is_row or (_ENDED.search(text) and (apart or indented or not full)):
            yield text + "\n\n"
        elif chinese and in_cell and not apart:
            yield text
        elif full and not apart and not _ITEM.match(below.text) and len(following) == 1:
            yield text + ("" if chinese else " ")
        else:
            yield text + "\n"
    yield _text(lines[-1])


def _is_header(line: Line, below: list[Line]) -> bool:
    if len(line) < 2 or size(_text(line)) > _HEADER or _ITEM.match(line[0].text + " "):
        return False
    if not all(re.fullmatch(r"(19|20)\d\d", figure) for figure in figures(line)):
        return False
    return any(
        _cell_count(row) - _cell_count(line) in (0, 1) or len(row) == len(line) for row in below
    )


def _cell_count(line: Line) -> int:
    """The line's text, including the empty cells before its last piece."""
    return max(len(line), line[-1].column + 1) if len(line) > 1 else 1


def _text(line: Line) -> str:
    text = _EMPTY_CELL * line[0].column + line[0].text if line else ""
    for before, piece in pairwise(line):
        text += "\t" * max(1, piece.column - before.column) + piece.text
    return text
