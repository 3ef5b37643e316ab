"""Picks the reader for a file by what is in it, since extensions are often wrong.

Each reader is imported where it is used, with its library.
"""

import re
import stat
from pathlib import Path, PurePath

from tools.documents.readers import ocr, outline
from tools.documents.readers.decoding import decode
from tools.documents.readers.document import (
    DAMAGED,
    PASSWORD,
    Document,
    NotNow,
    Unreadable,
    explained,
    megabytes,
)

_WORD = {".docx", ".docm", ".dotx"}
_EXCEL = {".xlsx", ".xlsm", ".xltx", ".xls"}
_SLIDES = {".pptx", ".pptm", ".ppsx", ".potx"}
_DELIMITED = {".csv", ".tsv"}
_MARKDOWN = {".md", ".markdown"}
_HTML = {".html", ".htm", ".xhtml"}
_TEXT = {".txt", ".text", ".rst"}
_TEXTUAL = _DELIMITED | _MARKDOWN | _HTML | _TEXT
# Documents that are named with a fix, where other files are passed over in silence.
_SAVE_AS = {
    **dict.fromkeys([".doc", ".dot", ".rtf", ".odt", ".wps", ".pages"], ".docx"),
    **dict.fromkeys([".xlsb", ".ods", ".et", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pps", ".odp", ".dps"], ".pptx"),
}
_KNOWN = {".pdf", *_WORD, *_EXCEL, *_SLIDES, *_TEXTUAL, *_SAVE_AS}
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # old Office files, and encrypted new ones
_MARKUP = re.compile(r"\s*<(!doctype html|html|head|body|meta|table|style|div|!--|\?xml)", re.I)


def supported(name: str) -> bool:
    """Whether a file of this name is a document. Lock files and hidden files are not."""
    path = PurePath(name)
    return path.suffix.lower() in _KNOWN and not path.name.startswith((".", "~$"))


def read(path: Path, *, name: str | None = None, max_bytes: int) -> Document:
    """Blocks, and is safe in threads. `name` gives the extension. Raises Unreadable."""
    data = _load(path, max_bytes)
    with explained():
        document = _parse(data, PurePath(name or path.name).suffix.lower(), max_bytes)
    if not document.passages:
        raise Unreadable(
            " ".join(document.warnings)
            or "It holds no text. If its words are in pictures, save it as a PDF, for OCR."
        )
    return document


def _load(path: Path, max_bytes: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe would block for ever
            raise Unreadable("It is not a regular file. Put the document itself in its place.")
        if status.st_size > max_bytes:
            raise Unreadable(
                f"At {megabytes(status.st_size)}, it is over the size limit of "
                f"{megabytes(max_bytes)}. Split it into smaller files, or raise the limit."
            )
        with path.open("rb") as file:
            data = file.read(status.st_size)
    except OSError as error:
        raise NotNow(
            f"It cannot be opened: {error.strerror}. Check that it exists and may be read."
        ) from error
    if not data.strip():
        raise Unreadable("It is empty. Copy or save it again.")
    return data


def _parse(data: bytes, extension: str, max_bytes: int) -> Document:
    if data.startswith(b"PK\x03\x04"):
        return _zipped(data, extension, max_bytes)
    if data.startswith(_COMPOUND):
        return _compound(data, extension)
    if data.startswith(b"%PDF-") or (extension == ".pdf" and b"%PDF-" in data[:1024]):
        from tools.documents.readers import pdf_process

        return pdf_process.read(data, with_ocr=ocr.installed())
    if data.startswith(b"{\\rtf"):
        raise _convert("Rich Text", ".docx")
    if extension == ".xls" and re.match(rb"\x09[\x00\x02\x04\x08]", data) and b"\0\0" in data[:9]:
        from tools.documents.readers import excel

        return excel.read_xls(data)  # from before compound files, and still exported
    return _textual(data, extension)


def _zipped(data: bytes, extension: str, max_bytes: int) -> Document:
    from tools.documents.readers.package import Package

    package = Package(data, max_bytes)
    main = package.main()
    if main and main.endswith(".bin"):
        raise _convert("binary Excel (.xlsb)", ".xlsx")
    kind = package.xml(main).tag.rpartition("}")[2] if main else None
    if main and kind == "document":
        from tools.documents.readers import word

        return word.read(package, main)
    if main and kind == "workbook":
        from tools.documents.readers import excel

        return excel.read_xlsx(package, main)
    if kind == "presentation":
        from tools.documents.readers import powerpoint

        return powerpoint.read(package)
    if extension in _SAVE_AS:
        raise _convert(extension, _SAVE_AS[extension])
    raise Unreadable(
        "It is a zip archive, but no Word, Excel or PowerPoint file. "
        "Unpack it, or save it as .docx, .xlsx or .pptx."
    )


def _compound(data: bytes, extension: str) -> Document:
    def has(stream: str) -> bool:
        return f"{stream}\0".encode("utf-16-le") in data

    if has("EncryptedPackage"):
        raise Unreadable(PASSWORD)
    # One may be embedded in another, so the extension has the first word.
    if not (extension in _EXCEL and has("Workbook")):
        if has("PowerPoint Document") and _SAVE_AS.get(extension) != ".docx":
            raise _convert("old PowerPoint (.ppt)", ".pptx")
        if has("WordDocument"):
            raise _convert("old Word (.doc)", ".docx")
    from tools.documents.readers import excel

    return excel.read_xls(data)


def _textual(data: bytes, extension: str) -> Document:
    from tools.documents.readers import delimited, html, plain

    if extension not in _KNOWN:
        raise Unreadable(
            "Its type is not supported. Save it as PDF, .docx, .xlsx, .pptx, CSV or text."
        )
    try:
        text, warnings = decode(data, html.declared_encoding(data))
    except Unreadable:
        if extension in _TEXTUAL:
            raise
        raise Unreadable(DAMAGED) from None
    if extension not in _TEXTUAL:
        if re.search(r"<(ss:)?Workbook\b", text[:2000]):
            raise _convert("XML Spreadsheet 2003", ".xlsx")
        if re.search(r"<w:wordDocument|<pkg:package", text[:2000]):
            raise _convert("Word XML", ".docx")
        if re.search(r"(?im)^MIME-Version:", text[:2000]):
            raise _convert("web archive", ".xlsx" if extension in _EXCEL else ".docx")
    # Web applications export HTML and CSV under Office's extensions.
    if extension in _HTML or (extension in {".doc", *_EXCEL} and _MARKUP.match(text)):
        return Document(outline.passages(html.blocks(text)), warnings)
    if extension in _DELIMITED | _EXCEL:
        return Document(delimited.passages(text), warnings)
    if extension in _MARKDOWN:
        return Document(plain.markdown_passages(text), warnings)
    if extension in _TEXT:
        return Document(plain.text_passages(text), warnings)
    raise Unreadable(
        f"It is text or a web page, not a {extension} file. "
        "Download it again, or give it the right extension."
    )


def _convert(kind: str, extension: str) -> Unreadable:
    return Unreadable(f"The {kind} format cannot be read. Save it as {extension} or PDF.")
