"""Turns a file into passages that are ready to index. docs/formats.md lists the formats."""

from tools.documents.readers import ocr
from tools.documents.readers.document import Document, NotNow, Passage, Unreadable
from tools.documents.readers.formats import read, supported

__all__ = ["VERSION", "Document", "NotNow", "Passage", "Unreadable", "read", "supported"]

# Raise the number when reading or chunking changes, so that indexes read their files again.
VERSION = "6+ocr" if ocr.installed() else "6"
