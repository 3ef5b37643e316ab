"""Turns a file into passages that are ready to index. docs/formats.md lists the formats."""

from tools.documents.readers.document import Document, Passage, TemporarilyUnreadable, Unreadable
from tools.documents.readers.formats import supported
from tools.documents.readers.pdf import ocr
from tools.documents.readers.process import ReaderProcess, ReadLimits, read

__all__ = [
    "VERSION",
    "Document",
    "Passage",
    "ReadLimits",
    "ReaderProcess",
    "TemporarilyUnreadable",
    "Unreadable",
    "read",
    "supported",
]

# Raise the number when reading or chunking changes, so that indexes read their files again.
VERSION = "8+ocr" if ocr.installed() else "8"
