"""Text with its place on a page, as PDF and OCR give it."""

import re
from typing import NamedTuple

_FIGURE = re.compile(r"[-+−($€£¥]*\d[\d.,]*[%)]?")


class PlacedText(NamedTuple):
    """Text without a wide gap in it. `top` and `bottom` grow down the page."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    borders: tuple[int, int] | None = None  # the nearest upright lines to its left and right
    column: int = 0  # in its table, counted from 0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


Line = list[PlacedText]


def figures(line: Line) -> list[str]:
    return [piece.text for piece in line if _FIGURE.fullmatch(piece.text)]
