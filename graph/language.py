"""Which of the bot's languages a question is in."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from config.messages import Language
from graph import language_clues as clues
from tools.text import HAN_CHARACTER

__all__ = ["Language", "Phrase", "language_of"]

_LONGEST = 2000  # characters; more would only take longer
_QUOTED = re.compile(r"```.*?```|`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|«[^«»]*»", re.DOTALL)
# Mentions, links, emoji codes, and names such as order_items or sales.csv.
_NOT_PROSE = re.compile(r"<[^<>\s]+>|https?://\S+|:\w+:|\b[a-z0-9]+(?:[_.@]\w+)+", re.I | re.ASCII)
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+")
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\uac00-\ud7a3]{1,8}")  # from Greek to Thai, and Korean


@lru_cache(256)  # a question's language is asked for at each of its steps
def language_of(text: str, otherwise: Language | None = None) -> Language:
    """The language that `text` is written in, or English if the bot does not speak that one.

    `otherwise` is the thread's language, which stays when the text is only names and values.
    """
    text = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text[:_LONGEST]))
    prose = _QUOTED.sub(" ", text)
    words = _without_names(_LATIN_WORD.findall(prose))
    latin, latin_score = _latin(words, len(re.findall("[¿¡]", prose)), otherwise)
    if (foreign := len(_OTHER_SCRIPT.findall(prose))) > 1 and 2 * foreign > latin_score:
        latin, latin_score = "en", 2 * foreign
    chinese, japanese = len(clues.CHINESE.findall(prose)), len(clues.JAPANESE.findall(prose))
    han, kana = HAN_CHARACTER.findall(prose), _KANA.findall(prose)
    mostly_asian = len(han) + len(kana) > 2 * len(words)
    if (score := 2 * max(chinese, japanese)) and score + mostly_asian > latin_score:
        if chinese == japanese:
            return _by_script(prose)
        return "zh" if chinese > japanese else "ja"
    if latin_score:
        return latin
    if mostly_asian:
        # Few names are this long, so it is a question in words that are not listed.
        return otherwise if otherwise and len(han) < 9 else _by_script(prose)
    if sum(word not in clues.INTERNATIONAL for word in words) > 2:
        return "en"
    if not (words or otherwise) and (HAN_CHARACTER.search(text) or _KANA.search(text)):
        return _by_script(text)
    return otherwise or "en"


def _without_names(words: list[str]) -> list[str]:
    """In lower case. A capital marks a name, except at the start or where all words have one."""
    if len(words) > 3 and all(word.isupper() for word in words):
        return [word.lower() for word in words]
    first, rest = words[:1], [word for word in words[1:] if word.islower()]
    if first and not first[0].islower():
        plain = _unaccented(first[0].lower())
        is_listed = any(plain in listed for listed in clues.WORD_LISTS)
        begins_a_name = len(words) > 1 and words[1].istitle() and plain in clues.ARTICLES
        if begins_a_name or not (is_listed or (rest and clues.SPANISH_SPELLING.search(first[0]))):
            first = []
    if len(words) > 2 and all(word[0].isupper() for word in words) and first:
        rest = words[1:]
    return [word.lower() for word in (*first, *rest)]


def _latin(words: list[str], inverted_marks: int, thread: Language | None) -> tuple[Language, int]:
    """Spanish or else English, and how much speaks for it. A word of grammar counts as two."""
    english = other = shared = unknown = 0
    spanish = 4 * inverted_marks
    for word in words:
        plain = _unaccented(word)
        if word in clues.INTERNATIONAL:
            continue
        if word in clues.ENGLISH_GRAMMAR:
            english += 2
        elif word in clues.ENGLISH or word in clues.NOT_SPANISH:
            english += 1
        elif clues.OTHER_SPELLING.search(word) or plain in clues.OTHER:
            other += 2
        elif plain in clues.SPANISH or clues.SPANISH_SPELLING.search(word):
            spanish += 2
        elif plain in clues.SHARED_SPANISH:
            shared += 1
        else:
            unknown += 1
    if spanish > other and spanish + shared > english + other:
        return "es", spanish + shared
    if shared and not (english or other):
        enough = shared > 1 or clues.SPANISH_LINK.search(" ".join(words))
        ruled_out = all(any(map(sign.search, words)) for sign in clues.NOT_A_NEIGHBOUR)
        if thread == "es" or (enough and ruled_out) or (shared > 1 and not unknown):
            return "es", shared
    return "en", english + other


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()


def _by_script(text: str) -> Language:
    """Japanese if it has kana, or if only Japan's character set holds all its characters."""
    han = "".join(HAN_CHARACTER.findall(text))
    sets = ("shift_jis", "gb2312", "big5")
    holding = [name for name in sets if han.encode(name, "ignore").decode(name) == han]
    return "ja" if _KANA.search(text) or holding == ["shift_jis"] else "zh"


class Phrase(NamedTuple):
    """Words in English and Chinese, as platforms written for version 0.1 give them.

    It serves wherever a `Message` is only called. Other languages get the English.
    """

    en: str
    zh: str

    def __call__(self, language: str, /, **fields: object) -> str:
        return (self.zh if language == "zh" else self.en).format(**fields)
