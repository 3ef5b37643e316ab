"""The marks on a PDF page that change what its text means: lines, strike-outs, check boxes."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple, Self

import pypdfium2 as pdfium
from pypdfium2 import raw

Point = tuple[float, float]
_THICKEST = 3.0  # points; anything thicker is a bar or a highlight
_MAX_FORM_DEPTH = 15


class PageBox(NamedTuple):
    """`top` and `bottom` grow down the page."""

    left: float
    right: float
    top: float
    bottom: float

    @classmethod
    def around(cls, points: list[Point], turns: int) -> Self:
        xs, ys = zip(*(upright(x, y, turns) for x, y in points), strict=True)
        return cls(min(xs), max(xs), min(ys), max(ys))

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


class RuledLine(NamedTuple):
    """A thin line that is level, or that slopes and is drawn alone."""

    box: PageBox
    order: int  # in which the page's objects are painted
    sloping: bool = False


class Annotations(NamedTuple):
    """Their corners, in the PDF's own coordinates."""

    struck: list[list[Point]]
    lines: list[list[Point]]
    check_boxes: list[tuple[list[Point], bool]]


def upright(x: float, y: float, turns: int) -> Point:
    """A point of the PDF, on the page as it is when turned so that its text stands upright."""
    y = -y
    for _ in range(turns):
        x, y = y, -x
    return x, y


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def take_annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Annotations:
    """Also hides the check boxes, whose own marks are letters such as "4" in a symbol font."""
    found = Annotations([], [], [])
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        flags, kind = raw.FPDFAnnot_GetFlags(annotation), raw.FPDFAnnot_GetSubtype(annotation)
        if flags & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW):
            pass
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.struck.extend(list(_quadrilaterals(annotation)) or [_corners(annotation)])
        elif kind == raw.FPDF_ANNOT_LINE:
            ends = raw.FS_POINTF(), raw.FS_POINTF()
            if raw.FPDFAnnot_GetLine(annotation, *ends):
                found.lines.append([(end.x, end.y) for end in ends])
        elif kind == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            field = raw.FPDFAnnot_GetFormFieldType(pdf.formenv, annotation)
            if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
                # A viewer shows the appearance state, and the field's value only without one.
                state = _string(annotation, b"AS") or _string(annotation, b"V")
                found.check_boxes.append((_corners(annotation), state not in ("", "Off")))
                raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


class Drawings:
    """A page's ruled lines, and the order in which they and its texts are painted."""

    def __init__(self, page: pdfium.PdfPage, annotations: Annotations, turns: int) -> None:
        self.text_order: dict[int, int] = {}  # by the address of the text object
        self.struck = [PageBox.around(points, turns) for points in annotations.struck]
        self.check_boxes = [(PageBox.around(at, turns), on) for at, on in annotations.check_boxes]
        self.rules: list[RuledLine] = []
        self._dividers: list[PageBox] = []  # upright lines, such as those between cells
        self._turns = turns
        self._order = count()
        for index in range(raw.FPDFPage_CountObjects(page)):
            self._add(raw.FPDFPage_GetObject(page, index), pdfium.PdfMatrix(), 0)
        for ends in annotations.lines:
            self._add_line(ends, next(self._order), alone=True)
        self.rules.sort(key=_height_on_page)
        self._dividers.sort()

    def divides(self, one: PageBox, other: PageBox) -> bool:
        """Whether an upright line of their full height runs between two characters."""
        start, end = (bisect_left(self._dividers, (box.x,)) for box in (one, other))
        slack = (other.bottom - other.top) / 5
        return any(
            line.top <= other.top + slack and line.bottom >= other.bottom - slack
            for line in self._dividers[start:end]
        )

    def borders(self, box: PageBox) -> tuple[int, int] | None:
        """Where the nearest upright lines to the left and right are, if there are both."""
        middle, lines = bisect_left(self._dividers, (box.x,)), self._dividers
        left, right = (
            next((lines[at] for at in side if lines[at].top < box.y < lines[at].bottom), None)
            for side in (range(middle - 1, -1, -1), range(middle, len(lines)))
        )
        return (round(left.x), round(right.x)) if left and right else None

    def rules_between(self, top: float, bottom: float) -> list[RuledLine]:
        start = bisect_left(self.rules, top, key=_height_on_page)
        return self.rules[start : bisect_right(self.rules, bottom, key=_height_on_page)]

    def _add(self, item: Any, outer: pdfium.PdfMatrix, depth: int) -> None:
        kind, order = raw.FPDFPageObj_GetType(item), next(self._order)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            self.text_order[address(item)] = order
            return
        own = raw.FS_MATRIX()
        if not raw.FPDFPageObj_GetMatrix(item, own):
            return
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            self._add_path(item, matrix, order)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:  # some printers draw a line as a stretched pixel
            self._add_shape([matrix.on_point(0, 0), matrix.on_point(1, 1)], order)
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_FORM_DEPTH:
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self._add(raw.FPDFFormObj_GetObject(item, index), matrix, depth + 1)

    def _add_path(self, path: Any, matrix: pdfium.PdfMatrix, order: int) -> None:
        filled, stroked, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        raw.FPDFPageObj_GetStrokeWidth(path, width)
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
        is_line = (
            stroked.value
            and width.value * scale <= _THICKEST
            and _is_visible(path, raw.FPDFPageObj_GetStrokeColor)
        )
        is_shape = filled.value and _is_visible(path, raw.FPDFPageObj_GetFillColor)
        for segments in _subpaths(path, matrix):
            if is_line:
                for (_, start), (kind, end) in pairwise(segments):
                    if kind == raw.FPDF_SEGMENT_LINETO:
                        self._add_line([start, end], order, alone=len(segments) == 2)
            elif is_shape:
                self._add_shape([point for _, point in segments], order)

    def _add_line(self, ends: list[Point], order: int, *, alone: bool) -> None:
        box = PageBox.around(ends, self._turns)
        width, height = box.right - box.left, box.bottom - box.top
        if width > height and (alone or height < 1):
            self.rules.append(RuledLine(box, order, sloping=height >= 1))
        elif width < 1:
            self._dividers.append(box)

    def _add_shape(self, points: list[Point], order: int) -> None:
        box = PageBox.around(points, self._turns)
        if box.bottom - box.top <= min(_THICKEST, (box.right - box.left) / 2):
            self.rules.append(RuledLine(box, order))
        elif box.right - box.left <= _THICKEST:
            self._dividers.append(box)


def _height_on_page(rule: RuledLine) -> float:
    return rule.box.y


def _is_visible(path: Any, get_colour: Any) -> bool:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    return not get_colour(path, red, green, blue, alpha) or alpha.value > 0


def _subpaths(path: Any, matrix: pdfium.PdfMatrix) -> Iterator[list[tuple[int, Point]]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    segments: list[tuple[int, Point]] = []
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO and segments:
            yield segments
            segments = []
        segments.append((kind, matrix.on_point(x.value, y.value)))
    if segments:
        yield segments


def _corners(annotation: Any) -> list[Point]:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    return [(rect.left, rect.top), (rect.right, rect.bottom)]


def _quadrilaterals(annotation: Any) -> Iterator[list[Point]]:
    quad = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            yield [(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)]


def _string(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
