"""Opens the zip archive of an Office file, within limits, before any parser sees it."""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote

from lxml import etree
from lxml.etree import Element

from tools.documents.readers.document import DAMAGED, PASSWORD, Unreadable, megabytes

_GROWTH = 20  # times the size limit
_MAX_UNPACKED = 300_000_000
_MAX_PART = 60_000_000  # parsed whole, which takes ten times that in memory; sheets are streamed
_STREAMED = re.compile(r"worksheets/|sharedstrings", re.IGNORECASE)
_UNUSED = re.compile(r"pivotcache|calcchain|externallinks/", re.IGNORECASE)
_DOCTYPE = re.compile(rb"<\0?!\0?D\0?O\0?C\0?T\0?Y\0?P\0?E")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


class Package:
    """The XML parts of an Office file. Pictures and other media are never unpacked."""

    def __init__(self, data: bytes, max_bytes: int) -> None:
        self._parts: dict[str, bytes] = {}
        limit = left = min(_GROWTH * max_bytes, _MAX_UNPACKED)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                name = entry.filename.replace("\\", "/")
                self._parts[name] = b""
                if not name.lower().endswith((".xml", ".rels")) or _UNUSED.search(name):
                    continue
                if entry.file_size > left:
                    raise _too_large(limit)
                if entry.file_size > _MAX_PART and not _STREAMED.search(name):
                    raise _too_large(_MAX_PART)
                left -= entry.file_size
                self._parts[name] = _unpack(archive, entry)
        self._names = {name.lower(): name for name in self._parts}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def open(self, name: str) -> io.BytesIO:
        return io.BytesIO(self._parts[self._names[name.lower()]])

    def xml(self, name: str) -> Element:
        return parse(self.open(name).getvalue())

    def related(self, name: str, kind: str | None = None) -> dict[str, str]:
        """The parts that a part points to, by id. The package itself has the name ""."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for link in self.xml(listing).iterfind("{*}Relationship") if listing in self else ():
            target = posixpath.join("/", folder, unquote(link.get("Target", "")).replace("\\", "/"))
            target = posixpath.normpath(target).lstrip("/")
            if target in self and kind in (None, link.get("Type", "").rpartition("/")[2]):
                found[link.get("Id", "")] = target
        return found

    def main(self) -> str | None:
        return next(iter(self.related("", "officeDocument").values()), None)

    def zipped(self) -> io.BytesIO:
        """The checked parts as an archive again, for a library that opens its own."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in self._parts.items():
                archive.writestr(name, content)
        return stream


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise Unreadable(PASSWORD)
    # Office uses no other method, and zipfile cannot bound the output of the others.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(DAMAGED)
    with archive.open(entry) as stream:
        content = stream.read(entry.file_size)  # no more, even if the declared size is false
    if _DOCTYPE.search(content):
        raise Unreadable(
            "It declares XML entities, which Office never does. "
            "If you trust it, open it in Office and save a new copy."
        )
    # "Strict Open XML" differs in its namespaces, and in little else that holds text.
    return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)


def _too_large(limit: int) -> Unreadable:
    return Unreadable(
        f"It unpacks to more than the limit of {megabytes(limit)}. Split it into smaller files."
    )
