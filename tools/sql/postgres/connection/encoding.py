"""Text to and from a database whose encoding is SQL_ASCII, which stores bytes unchecked.

Any other database converts to and from UTF-8 itself. This one cannot, and fails a whole query on
one byte that is not UTF-8. So its connections use LATIN1, in which each byte is one character and
all are valid, and the text is encoded and decoded here.
"""

import re
from dataclasses import dataclass
from typing import Any

from psycopg2.extensions import encodings

from tools.sql.errors import DatabaseUnavailable, Refused

UNDECODED = "\ufffd"  # stands for bytes that are not valid in the encoding

# In these, the second byte of a character can be a backslash, which the server would act on.
_CLIENT_ONLY = {"SJIS", "SHIFTJIS2004", "BIG5", "GBK", "UHC", "GB18030", "JOHAB"}
_CLIENT_ONLY_CODECS = {encodings[name] for name in _CLIENT_ONLY if name in encodings}


@dataclass(frozen=True)
class Encoding:
    """How one connection's text is converted. Without a codec, the server does it."""

    codec: str | None = None

    @classmethod
    def of_sql_ascii(cls, client_encoding: str) -> "Encoding":
        """`client_encoding` is the encoding that the operator says the stored bytes have."""
        name = re.sub(r"[^A-Z\d]", "", client_encoding.upper())
        if name in ("", "AUTO", "SQLASCII"):
            return cls("utf_8")
        codec = encodings.get(name)
        if not codec or codec in _CLIENT_ONLY_CODECS or name in _CLIENT_ONLY:
            raise DatabaseUnavailable(
                "The client_encoding in DATABASE_URL cannot be used with an SQL_ASCII database. "
                "Name one of PostgreSQL's server encodings, such as LATIN1, WIN1252 or EUC_CN."
            )
        return cls(codec)

    def encode(self, sql: str) -> str:
        """The SQL as psycopg2 is to be given it."""
        if not self.codec:
            return sql
        encoded = sql.encode(self.codec, "replace")
        # Decoding it again also catches a codec that turns a character into another, as ¥ into \.
        if UNDECODED in sql or encoded.decode(self.codec) != sql:
            raise Refused(
                "the query holds a character that this database's encoding lacks",
                "Match that character with LIKE and %. If names or values show \ufffd, say that "
                "the operator must set client_encoding in DATABASE_URL.",
            )
        return encoded.decode("latin_1")

    def decode(self, value: Any) -> Any:
        """What psycopg2 returned, with every text in it decoded."""
        if not self.codec:
            return value
        if isinstance(value, str):
            return self.text(value.encode("latin_1"))
        if isinstance(value, list | tuple):
            return type(value)(map(self.decode, value))
        if isinstance(value, dict):
            return {key: self.decode(each) for key, each in value.items()}
        return value

    def text(self, sent: bytes) -> str:
        return sent.decode(self.codec or "utf_8", "replace")

    def position(self, sql: str, position: int) -> int:
        """An error's position in characters. An SQL_ASCII server counts bytes."""
        if not self.codec:
            return position
        return len(self.text(sql.encode(self.codec)[: position - 1])) + 1
