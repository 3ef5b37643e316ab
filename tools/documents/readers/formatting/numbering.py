"""Word's automatic numbers, such as 3.2 and 第五条. The file's text does not hold them."""

import re
from collections.abc import Iterable

from lxml.etree import Element

from tools.documents.readers.formatting import symbols

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_CHINESE = ["", *"一二三四五六七八九"]


def value(element: Element, path: str) -> str | None:
    """A property's value: "" where it is set without one, None where it is not set."""
    found = element.find(W + path.replace("/", "/" + W))
    return None if found is None else found.get(W + "val", "")


class Numbering:
    """Counts the numbered paragraphs of a Word document, and gives each its label."""

    def __init__(self, parts: Iterable[Element]) -> None:
        self._lists: dict[str | None, str | None] = {}  # the definition that each list follows
        self._levels: dict[tuple[str | None, int], Element] = {}
        self._overrides: dict[tuple[str | None, int], Element] = {}  # levels of one list alone
        self._restarts: dict[tuple[str | None, int], int] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        for root in parts:
            for definition in root.iterfind(W + "abstractNum"):
                for level in definition.iterfind(W + "lvl"):
                    self._levels[definition.get(W + "abstractNumId"), _depth(level)] = level
            for entry in root.iterfind(W + "num"):
                self._lists[entry.get(W + "numId")] = value(entry, "abstractNumId")
                for override in entry.iterfind(W + "lvlOverride"):
                    for level in override.iterfind(W + "lvl"):
                        self._overrides[entry.get(W + "numId"), _depth(override)] = level
                    if start := value(override, "startOverride"):
                        self._restarts[entry.get(W + "numId"), _depth(override)] = int(start)

    def next_label(self, layers: list[Element]) -> str:
        """Counts a paragraph, given with its styles, and returns its number, if it has one."""
        name = next(filter(None, (value(layer, "pPr/numPr/numId") for layer in layers)), None)
        depth = int(next(filter(None, (value(layer, "pPr/numPr/ilvl") for layer in layers)), 0))
        definition = self._lists.get(name)
        level = self._overrides.get((name, depth), self._levels.get((definition, depth)))
        if level is None:
            return ""
        if value(level, "numFmt") == "bullet":
            fonts = level.find(f"{W}rPr/{W}rFonts")
            font = None if fonts is None else fonts.get(W + "ascii")
            bullet = symbols.shown(value(level, "lvlText") or "", font)
            return bullet if bullet in symbols.MARKS else "-"
        counts = {at: n for at, n in self._counts.get(definition, {}).items() if at <= depth}
        following = counts[depth] + 1 if depth in counts else int(value(level, "start") or 1)
        counts[depth] = self._restarts.pop((name, depth), following)
        self._counts[definition] = counts

        def spelled(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            source = self._overrides.get((name, at), self._levels.get((definition, at), level))
            style = value(source, "numFmt") if value(level, "isLgl") is None else None
            return spell(counts.setdefault(at, int(value(source, "start") or 1)), style or "")

        return re.sub(r"%(\d)", spelled, (value(level, "lvlText") or "")[:100])


def _depth(level: Element) -> int:
    return int(level.get(W + "ilvl", "0"))


def spell(number: int, style: str) -> str:
    """A list item's number in one of Word's styles, such as "upperRoman"."""
    tens, ones = divmod(number, 10)
    if style.endswith("Letter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif style.endswith("Roman") and 0 < number < 40:
        text = "x" * tens + _ROMAN[ones]
    elif "Counting" in style and 0 < number < 100:
        text = (_CHINESE[tens] if tens > 1 else "") + ("十" if tens else "") + _CHINESE[ones]
    elif style == "decimalZero":
        text = f"{number:02}"
    else:
        text = "" if style == "none" else str(number)
    return text.upper() if style.startswith("upper") else text
