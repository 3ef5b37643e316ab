"""What the characters of a PDF's symbol fonts show. PDFium has named some, and others are codes."""

import re
from functools import lru_cache

from tools.documents.readers.formatting import symbols

_DINGBATS = "zapfdingbats"
# By the start of a font's name, in lower case and without spaces. Longer names come first.
_FAMILIES = {
    "wingdings2": "wingdings 2",
    "wingdings3": "wingdings 3",
    "wingdings": "wingdings",
    "webdings": "webdings",
    "zapfdingbats": _DINGBATS,
    "dingbats": _DINGBATS,
    "monotypesorts": _DINGBATS,
}
_DINGBAT_MARKS = dict(zip("345678lmnopqr", "✓✔✕✖✗✘●○■☐☐☐☐", strict=True))
_BOXES = "❏❐❑❒□◻"


def shown(font: str, letter: str, *, symbolic: bool) -> str:
    """A picture that is not known becomes U+FFFD, never the letter or digit with its code."""
    family = _family(font)
    if family is None:
        return letter
    if letter in _BOXES:
        return symbols.UNCHECKED
    if "\uf000" <= letter <= "\uf0ff":  # where Windows puts a symbol font's codes
        letter = chr(ord(letter) - 0xF000)
    elif letter > "\xff" or (family == "symbol" and letter in "×÷¬µ®©-"):
        return letter  # it is a real character already
    elif letter == "¤" and not symbolic:  # PDFium has read code A8 by Adobe's standard encoding
        letter = "\xa8"
    if family == _DINGBATS:
        return _DINGBAT_MARKS.get(letter, symbols.UNKNOWN)
    return symbols.symbol(0xF000 + ord(letter), family)


@lru_cache(maxsize=256)
def _family(font: str) -> str | None:
    name = re.sub(r"[ _-]", "", font.rpartition("+")[2].lower())
    if re.fullmatch(r"symbol(mt)?(,.*|regular)?", name):
        return "symbol"
    return next((family for start, family in _FAMILIES.items() if name.startswith(start)), None)
