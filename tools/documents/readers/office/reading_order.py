"""Puts a slide's shapes in the order in which people read them: down each column, left first."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tools.documents.readers.chunking.outline import Block

_OVERLAP = 0.1  # shapes are larger than their text, so neighbours may overlap by this share
_MAX_SHAPES = 300  # a slide with more is a drawing, and is read from top to bottom
_SHORT = 60


class ShapeBox(NamedTuple):
    """A shape's edges."""

    left: float
    top: float
    right: float
    bottom: float


class Shape(NamedTuple):
    """A shape or a group of shapes, and what it says."""

    box: ShapeBox
    blocks: list[Block]


def blocks(shapes: list[Shape]) -> Iterator[Block]:
    """Cuts the slide at its empty strips, and each part again (the recursive XY cut)."""
    bands = _cut(shapes, across=True)
    if len(shapes) > _MAX_SHAPES or len(bands) == len(_cut(shapes, across=False)) == 1:
        for shape in sorted(shapes, key=lambda shape: (shape.box.top, shape.box.left)):
            yield from shape.blocks
        return
    pending: list[list[Shape]] = []
    for _, group in groupby(bands, lambda band: len(_cells(band))):
        alike = list(group)
        if _is_grid(alike):
            yield from _by_columns(pending)
            yield "\n".join(" | ".join(_cells(band)) for band in alike)
            pending = []
        else:
            pending += alike
    yield from _by_columns(pending)


def _by_columns(bands: list[list[Shape]]) -> Iterator[Block]:
    """Bands that share their columns are read together, so a heading stays with its text."""
    sections: list[list[Shape]] = []
    for band in bands:
        if sections and _share_columns(sections[-1], band):
            sections[-1] += band
        else:
            sections.append(list(band))
    for section in sections:
        for column in _cut(section, across=False):
            yield from blocks(column)


def _share_columns(above: list[Shape], below: list[Shape]) -> bool:
    first, second, both = (len(_cut(part, across=False)) for part in (above, below, above + below))
    return 1 < both == max(first, second)


def _cells(band: list[Shape]) -> list[str]:
    """The band's texts from left to right, if each is one short line in a column of its own."""
    texts = [block for shape in sorted(band, key=lambda s: s.box.left) for block in shape.blocks]
    short = [t for t in texts if isinstance(t, str) and len(t) <= _SHORT and "\n" not in t]
    return short if len(short) == len(texts) == len(_cut(band, across=False)) else []


def _is_grid(bands: list[list[Shape]]) -> bool:
    """Whether text boxes are set out as a table, such as labels with their values beside them."""
    rows = [_cells(band) for band in bands]
    columns = _cut([shape for band in bands for shape in band], across=False)
    if len(rows) < 2 or not 1 < len(rows[0]) == len(columns):
        return False
    return len(rows) > 2 or all(
        label.endswith((":", "\uff1a")) or (_has_digit(value) and not _has_digit(label))
        for label, value, *_ in rows
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _cut(shapes: list[Shape], *, across: bool) -> list[list[Shape]]:
    """The bands from top to bottom, or else the columns from left to right."""

    def extent(shape: Shape) -> tuple[float, float]:
        left, top, right, bottom = shape.box
        start, end = (top, bottom) if across else (left, right)
        margin = (end - start) * _OVERLAP
        return start + margin, end - margin

    parts: list[list[Shape]] = []
    reach = float("-inf")
    for shape in sorted(shapes, key=extent):
        start, end = extent(shape)
        if not parts or start > reach:
            parts.append([])
        parts[-1].append(shape)
        reach = max(reach, end)
    return parts
