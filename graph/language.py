"""Which language a question is in."""

import re
import unicodedata
from typing import Literal

from tools.text import HAN_CHARACTER

Language = Literal["en", "zh"]

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_.']*")
_QUOTED = re.compile(r"```.*?```|`[^`]*`|\"[^\"]*\"|“[^“”]*”", re.DOTALL)
# Names and values cross languages freely ("How did 华东 do?"); the words of grammar do not.
_CHINESE_GRAMMAR = re.compile(
    "[的吗呢吧么哪几谁请了是把给按]|多少|查询|查一|列出|统计|显示|怎样|如何|有没有"
)
_ENGLISH_GRAMMAR = re.compile(
    r"\b(?:the|what|which|who|how|when|why|is|are|was|were|did|does|do|of|for|in|by|and|about"
    r"|show|list|me|per|from|with|only|now|compare)\b",
    re.IGNORECASE | re.ASCII,
)


def language_of(text: str, otherwise: Language = "en") -> Language:
    """The language that `text` is written in; `otherwise` when it has no words, as in "2025?"."""
    text = _QUOTED.sub(" ", text).strip() or text
    han, words = HAN_CHARACTER.findall(unicodedata.normalize("NFC", text)), _WORD.findall(text)
    if not (han and words):
        return "zh" if han else "en" if words else otherwise
    chinese, english = len(_CHINESE_GRAMMAR.findall(text)), len(_ENGLISH_GRAMMAR.findall(text))
    if chinese != english:
        return "zh" if chinese > english else "en"
    return "zh" if len(han) > 2 * len(words) else "en"
