"""Names, questions and values as words that can be compared, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import Stemmer
from rapidfuzz import fuzz, process

from tools.text import HAN_CHARACTER, character_pairs, split_words

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_PHRASE_UNITS = 10
_NEAR = 70
_COMMON = """a about all also an and any are as at be been between both but by can could did do does
each ever every for from get give had has have he her him his how i if in into is it its just least
less list many me more most much my no nor not of on one only or other our per please return she
should show so some such tell than that the their them then there these they this those to us was
we were what when where which who whom whose will with would yes you your
的 了 是 有 在 和 与 吗 呢 哪 些 个 我 们 它 他 这 那 多 少 什 么 请 都 最 每 各
多少 哪些 哪个 什么 我们 它们 他们 这些 那些 有哪 有多"""
STOP_WORDS = frozenset(_COMMON.split())


def fold(text: str) -> str:
    """The text without case, accents or full-width forms."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED)
    return "".join(each for each in letters if not unicodedata.combining(each))


def is_chinese(text: str) -> bool:
    return bool(HAN_CHARACTER.search(text))


def runs(text: str) -> list[str]:
    """Words, with camelCase taken apart, and unbroken runs of Chinese."""
    words = split_words(fold(_HUMP.sub(" ", text)), lambda run: [run], digits=False)
    return [word.replace("iz", "is").replace("yz", "ys") for word in words]  # one spelling


def terms(text: str) -> list[str]:
    """The words that carry meaning. Chinese has no spaces, so every two characters are one."""
    found: list[str] = []
    for run in runs(text):
        if is_chinese(run):
            found += character_pairs(run)
        elif len(run) > 1:
            found.append(run)
    return [term for term in dict.fromkeys(found) if term not in STOP_WORDS]


def stems(words: Iterable[str]) -> list[str]:
    # A stemmer of its own each time, since one cannot be shared between threads.
    return list(Stemmer.Stemmer("english", 0).stemWords(list(words)))


def phrase_key(text: str) -> str:
    return " ".join(split_words(fold(text), list))


def phrase_keys(text: str) -> Iterator[str]:
    """The key of every short stretch of the text."""
    units = split_words(fold(text), list)
    for start in range(len(units)):
        for end in range(start + 1, min(start + _PHRASE_UNITS, len(units)) + 1):
            yield " ".join(units[start:end])


def nearest(phrase: str, choices: Sequence[str], most: int) -> list[tuple[float, str]]:
    """The choices that resemble the phrase, best first, each with a likeness of up to 100."""
    wanted = phrase_key(phrase)
    if not (tight := wanted.replace(" ", "")):
        return []
    keys = [phrase_key(choice) for choice in choices]
    tights = [key.replace(" ", "") for key in keys]
    # One wrong character is much of a Chinese name.
    cutoff = 60 if is_chinese(tight) else _NEAR
    alike = process.extract(tight, tights, scorer=fuzz.ratio, score_cutoff=cutoff, limit=None)
    scores = {index: float(score) for _, score, index in alike}
    for index, (key, other) in enumerate(zip(keys, tights, strict=True)):
        if other and (score := _overlap(wanted, tight, key, other)) > scores.get(index, 0):
            scores[index] = score
    best = sorted(scores, key=lambda index: (-scores[index], choices[index]))
    return [(scores[index], choices[index]) for index in best[:most]]


def _overlap(wanted: str, tight: str, key: str, other: str) -> float:
    share = min(len(tight), len(other)) / max(len(tight), len(other))
    if f" {wanted} " in f" {key} ":
        return 80 + 19 * share
    if len(tight) > 2 and tight in other:
        return _NEAR + 20 * share
    if len(other) > 1 and key not in STOP_WORDS and f" {key} " in f" {wanted} ":
        return _NEAR + 20 * share
    if " " not in key and " " not in wanted:
        return 0
    if len(tight) > 1 and (_initials(key) == tight or _initials(wanted) == other != other[0]):
        return _NEAR + 2
    if is_chinese(tight):  # shortened by leaving characters out, as 北大 is
        rest = iter(other)
        return _NEAR if len(tight) > 1 and all(each in rest for each in tight) else 0
    if len(tight) > 4 and len(other) > len(tight):  # a typo in part of a longer value
        return fuzz.partial_ratio(wanted, key, score_cutoff=80) * 0.8
    return 0


def _initials(key: str) -> str:
    return "".join(word[0] for word in key.split() if word not in ("of", "and", "the"))
