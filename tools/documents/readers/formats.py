"""Picks the reader for a file by what is in it, since extensions are often wrong.

Each reader is imported where it is used, with its library.
"""

import re
from contextlib import suppress
from pathlib import PurePath

from tools.documents.readers.chunking import outline
from tools.documents.readers.document import (
    DAMAGED,
    PASSWORD,
    Document,
    Unreadable,
)

_WORD = {".docx", ".docm", ".dotx"}
_EXCEL = {".xlsx", ".xlsm", ".xltx", ".xls"}
_SLIDES = {".pptx", ".pptm", ".ppsx", ".potx"}
_DELIMITED = {".csv", ".tsv"}
_MARKDOWN = {".md", ".markdown"}
_HTML = {".html", ".htm", ".xhtml"}
_TEXT = {".txt", ".text", ".rst"}
_TEXTUAL = _DELIMITED | _MARKDOWN | _HTML | _TEXT
# Documents that are reported with a fix. Files of other types are skipped silently.
_SAVE_AS = {
    **dict.fromkeys([".doc", ".dot", ".rtf", ".odt", ".wps", ".pages"], ".docx"),
    **dict.fromkeys([".xlsb", ".ods", ".et", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pps", ".odp", ".dps"], ".pptx"),
}
_KNOWN = {".pdf", *_WORD, *_EXCEL, *_SLIDES, *_TEXTUAL, *_SAVE_AS}
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # old Office files, and encrypted new ones
_MARKUP = re.compile(r"\s*<(!doctype html|html|head|body|meta|table|style|div|!--|\?xml)", re.I)
_DOUBTFUL = 0.01  # on a few words, right guesses score 0.02 or more, and wrong ones near 0
_NOT_TEXT = (
    "It is not text in any known encoding. Check that its extension is right, or save it as UTF-8."
)


def supported(name: str) -> bool:
    """Whether a file of this name is a document. Lock files and hidden files are not."""
    path = PurePath(name)
    return path.suffix.lower() in _KNOWN and not path.name.startswith((".", "~$"))


def is_pdf(data: bytes, extension: str) -> bool:
    if data.startswith((b"PK\x03\x04", _COMPOUND)):
        return False
    return data.startswith(b"%PDF-") or (extension == ".pdf" and b"%PDF-" in data[:1024])


def parse(data: bytes, extension: str, max_bytes: int) -> Document:
    """Reads any file but a PDF. Call it only in the child process, which has the limits."""
    if data.startswith(b"PK\x03\x04"):
        return _zipped(data, extension, max_bytes)
    if data.startswith(_COMPOUND):
        return _compound(data, extension)
    if data.startswith(b"{\\rtf"):
        raise _convert("Rich Text", ".docx")
    if extension == ".xls" and re.match(rb"\x09[\x00\x02\x04\x08]", data) and b"\0\0" in data[:9]:
        from tools.documents.readers.office import excel

        return excel.read_xls(data)  # an early format that some programs still export
    return _textual(data, extension)


def _zipped(data: bytes, extension: str, max_bytes: int) -> Document:
    from tools.documents.readers.office.package import Package

    package = Package(data, max_bytes)
    main = package.main()
    if main and main.endswith(".bin"):
        raise _convert("binary Excel (.xlsb)", ".xlsx")
    kind = package.xml(main).tag.rpartition("}")[2] if main else None
    if main and kind == "document":
        from tools.documents.readers.office import word

        return word.read(package, main)
    if main and kind == "workbook":
        from tools.documents.readers.office import excel

        return excel.read_xlsx(package, main)
    if kind == "presentation":
        from tools.documents.readers.office import powerpoint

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
    # One may be embedded in another, so the extension is considered first.
    if not (extension in _EXCEL and has("Workbook")):
        if has("PowerPoint Document") and _SAVE_AS.get(extension) != ".docx":
            raise _convert("old PowerPoint (.ppt)", ".pptx")
        if has("WordDocument"):
            raise _convert("old Word (.doc)", ".docx")
    from tools.documents.readers.office import excel

    return excel.read_xls(data)


def _textual(data: bytes, extension: str) -> Document:
    from tools.documents.readers.text import delimited, html, plain

    if extension not in _KNOWN:
        raise Unreadable(
            "Its type is not supported. Save it as PDF, .docx, .xlsx, .pptx, CSV or text."
        )
    text, warnings = _decode(data, _NOT_TEXT if extension in _TEXTUAL else DAMAGED)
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


def _decode(data: bytes, if_binary: str) -> tuple[str, list[str]]:
    """The text, and warnings about it."""
    # Valid UTF-8 needs no guess. UTF-16 (with NULs) and ISO-2022 (with escapes) can pass for it.
    if b"\0" not in data.rstrip(b"\0") and b"\x1b$" not in data:
        with suppress(UnicodeDecodeError):
            return _with_warnings(data.decode("utf-8-sig"), [])
    import chardet

    detected = chardet.detect(
        data,
        max_bytes=len(data),  # the first letter outside ASCII may come late
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    if (encoding := detected["encoding"]) is None:
        raise Unreadable(if_binary)
    text = data.decode(encoding, "replace")
    warnings = []
    if detected["confidence"] < _DOUBTFUL:
        warnings.append(f"Its encoding was guessed to be {encoding}. Save it as UTF-8 to be sure.")
    return _with_warnings(text, warnings)


def _with_warnings(text: str, warnings: list[str]) -> tuple[str, list[str]]:
    if "\ufffd" in text:
        warnings.append("Some characters are damaged. Save it again from its source, as UTF-8.")
    return text, warnings


def _convert(kind: str, extension: str) -> Unreadable:
    return Unreadable(f"The {kind} format cannot be read. Save it as {extension} or PDF.")
