"""PDF files, page by page, with OCR for scanned pages where it is installed."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from tools.documents.readers.document import PASSWORD, Document, Passage, Unreadable
from tools.documents.readers.pdf import glyphs, layout, words
from tools.documents.readers.pdf.ocr import Ocr
from tools.documents.readers.pdf.page_marks import Annotations, Drawings, take_annotations
from tools.documents.readers.pdf.placed import PlacedText

_STAMP = 100  # a scan may carry this many characters of real text: a page number, a watermark
_OCR_SIDE = 2000  # pixels
_FIX = "Install docmind[ocr], or save the file with a text layer."


def read(data: bytes, ocr: Ocr | None, on_page: Callable[[], object]) -> Document:
    """Only for the child process: PDFium has process-wide state, and may crash or hang."""
    passages: list[Passage] = []
    scanned, broken = [], []
    pages = layout.Pages()
    with closing(_open(data)) as pdf:
        pdf.init_forms()
        for number in range(1, len(pdf) + 1):
            on_page()
            try:
                annotations = _prepare(pdf, number - 1)
                with closing(pdf[number - 1]) as page:
                    pieces, is_scan = _text(page, annotations)
                    image = _render(page) if is_scan and ocr else None
            except pdfium.PdfiumError:
                broken.append(number)
                continue
            if ocr and image:
                pieces = max(pieces, ocr.read(image), key=_length)
            elif is_scan:
                scanned.append(number)
            passages += (Passage(text, f"page {number}") for text in pages.chunks(pieces))
    # A scan's own text, such as the scanner's stamp, is not the document's content.
    if scanned and {passage.place for passage in passages} <= {f"page {n}" for n in scanned}:
        raise Unreadable(f"It is a scan, or its text is drawn, and OCR is not installed. {_FIX}")
    warnings = []
    if scanned:
        warnings.append(f"Scanned or drawn text on {_pages(scanned)} was not read. {_FIX}")
    if broken:
        warnings.append(f"Damage on {_pages(broken)} kept it from being read. Save a new copy.")
    return Document(passages, warnings)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(PASSWORD) from error
        raise


def _prepare(pdf: pdfium.PdfDocument, index: int) -> Annotations:
    """Makes what was typed into a form part of the page, in memory. That drops its annotations."""
    with closing(pdf[index]) as page:
        annotations = take_annotations(pdf, page)
        if pdf.get_formtype() != raw.FORMTYPE_NONE:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    return annotations


def _text(page: pdfium.PdfPage, annotations: Annotations) -> tuple[list[PlacedText], bool]:
    """A page's text, and whether it shows words that only OCR can read."""
    with closing(page.get_textpage()) as text:
        turns = _turns(text)
    if turns is not None:
        # PDFium orders the words of a line as they are displayed, so stand the text upright.
        page.set_rotation(-turns % 4 * 90)
    drawings = Drawings(page, annotations, turns or 0)
    with closing(page.get_textpage()) as text:
        page_glyphs = glyphs.read(text, drawings, turns or 0)
    pieces = list(words.pieces(page_glyphs, drawings))
    characters = "".join(piece.text for piece in pieces)
    # A font without a character map gives codes that mean nothing.
    garbled = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co") for c in characters)
    if garbled > max(len(characters) / 3, 10):
        return [], True
    return pieces, len(characters) < _STAMP and _is_pictured(page, bool(characters))


def _turns(text: pdfium.PdfTextPage) -> int | None:
    """The quarter turns clockwise at which most of the text is set."""
    sample = range(0, text.count_chars(), 7)
    angles = (raw.FPDFText_GetCharAngle(text, at) for at in sample)
    turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles if angle >= 0)
    return turns.most_common(1)[0][0] if turns else None


def _is_pictured(page: pdfium.PdfPage, has_text: bool) -> bool:
    area, paths = 0.0, 0
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            area += (right - left) * (top - bottom)
        paths += item.type == raw.FPDF_PAGEOBJ_PATH
    if has_text:
        return bool(area > page.get_width() * page.get_height() / 2)
    return area > 0 or paths > 20  # letters turned into outlines


def _render(page: pdfium.PdfPage) -> Image:
    with closing(page.render(scale=_OCR_SIDE / max(page.get_size()))) as bitmap:
        image: Image = bitmap.to_pil().convert("RGB")
        return image


def _length(pieces: list[PlacedText]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _pages(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    listed = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and others" if len(listed) > 10 else ""
    return f"page{'s' if len(numbers) > 1 else ''} {', '.join(listed[:10])}{more}"
