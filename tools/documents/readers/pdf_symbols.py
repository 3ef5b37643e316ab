"""What the characters of symbol fonts show, where a PDF gives only their codes."""

import re
from functools import lru_cache


def _by_code(runs: dict[int, str]) -> dict[int, str]:
    return {first + at: each for first, run in runs.items() for at, each in enumerate(run)}


# Each key is the code of its run's first character. Every shape of empty box reads as ☐.
_WINGDINGS = {
    0x28: "☎",
    0x2A: "✉",
    0x43: "👍👎",
    0x4A: "☺😐☹",
    0x6C: "●○■☐☐☐☐",
    0x75: "◆❖",
    0x78: "☒",
    0x81: "①②③④⑤⑥⑦⑧⑨⑩",
    0x8C: "❶❷❸❹❺❻❼❽❾❿",
    0x9F: "•▪○",
    0xA4: "◉",
    0xA7: "▪☐",
    0xAB: "★",
    0xD8: "➢",
    0xDF: "←→↑↓",
    0xE7: "←→↑↓",
    0xEF: "⇦⇨⇧⇩",
    0xFB: "✗✓☒☑",
}
_PICTURE_FONTS = {
    "wingdings2": _by_code({0x2A: "☐", 0x4F: "✗✓☒☑☒☒", 0x97: "•", 0xA3: "☐"}),
    "wingdings3": _by_code({0x70: "▲▼△▽◀▶"}),
    "wingdings": _by_code(_WINGDINGS),
    "webdings": _by_code({0x61: "✓", 0x63: "☐", 0x72: "✗"}),
    "dingbats": _by_code({0x33: "✓✔✕✖✗✘", 0x48: "★", 0x6C: "●○■☐☐☐☐▲▼◆"}),
}
_SYMBOL = _by_code(
    {
        0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x61: "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
        0xD6: "√⋅¬∧∨⇔⇐⇑⇒⇓",
        0xE5: "∑",
    }
)
_PRIVATE = 0xF000  # Windows puts a symbol font's codes here, among the private-use characters


def shown(font: str, letter: str, *, symbolic: bool) -> str:
    """A picture that is not listed becomes U+FFFD, never the letter or digit with its code."""
    table, code = _table(font), ord(letter)
    if table is None:
        return letter
    if _PRIVATE <= code <= _PRIVATE + 0xFF:
        return table.get(code - _PRIVATE, "\ufffd")
    if table is _SYMBOL:  # it has these signs too, so the PDF has already named them rightly
        return letter if letter in "×÷¬µ®©-" else table.get(code, letter)
    if letter == "¤" and not symbolic:  # PDFium then reads code A8 by Adobe's standard encoding
        code = 0xA8
    if letter in "❏❐❑❒□◻":
        return "☐"
    return table.get(code, "\ufffd") if code <= 0xFF else letter


@lru_cache(maxsize=256)
def _table(font: str) -> dict[int, str] | None:
    name = re.sub(r"[ _-]", "", font.rpartition("+")[2].lower())
    if re.fullmatch(r"symbol(mt)?(,.*|regular)?", name):
        return _SYMBOL
    return next((table for key, table in _PICTURE_FONTS.items() if key in name), None)
