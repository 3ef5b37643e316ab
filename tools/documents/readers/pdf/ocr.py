"""Reads a picture of a page, in Chinese and English, with the optional `ocr` extra."""

from __future__ import annotations

from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tools.documents.readers.document import TemporarilyUnreadable
from tools.documents.readers.pdf.placed import PlacedText

if TYPE_CHECKING:
    from PIL.Image import Image


def installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


class Ocr:
    """Runs OCR for one file. The engine keeps state, so threads cannot share it."""

    @cached_property
    def _engine(self) -> Any:
        try:
            from rapidocr import RapidOCR

            return RapidOCR(params={"Global.log_level": "error"})
        except Exception as error:
            raise TemporarilyUnreadable(
                f"It has scanned pages, and OCR could not start ({error}). "
                "Install docmind[ocr] again."
            ) from error

    def read(self, image: Image) -> list[PlacedText]:
        result = self._engine(image)
        if not getattr(result, "txts", None):
            return []
        pieces = []
        for text, corners in zip(result.txts, result.boxes, strict=True):
            (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
            margin = (bottom - top) / 5  # the boxes of neighbouring lines overlap
            pieces.append(PlacedText(text, left, right, top + margin, bottom - margin))
        return pieces
