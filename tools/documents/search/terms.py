"""Turns passages and queries into the terms that the index stores and searches."""

import re
import unicodedata

import rjieba
import Stemmer

from tools.text import HAN, split_words

# Japanese kana and the rare Han characters are also written without spaces.
_UNSPACED = f"{HAN}\u3040-\u30ff\U00020000-\U0003134f"
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]")  # and invisible marks
_BROKEN_LINE = re.compile(rf"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_QUOTED = re.compile(r'["“「『《`]([^"”」』》`]{2,})["”」』》`]')
_JOINED = re.compile(r"[A-Za-z0-9]+(?:[-_./@:#,][A-Za-z0-9]+)*")
_CODE = re.compile(r"[_@]|[A-Z].*\d|\d.*[A-Z]|\d{5}|\d{3}[-./,]\d|\d[-./,]\d{3}|[a-z]-?\d{3}")
_NUMBER = re.compile(r"(?<![\d.,])([1-9]\d{3,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(\.\d+)?(?!\d)")
_MOST_PHRASES = 4
_LONGEST_PHRASE = 60
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "a about an and any are as at be been by can could did do does for from had has have how "
        "i if in into is it its many me much my of on or our s should tell than that the their "
        "there these they this to us was we were what when where which who whom whose why will "
        "with would you your "
        "的 了 是 在 和 与 或 及 有 为 被 对 把 从 中 吗 呢 吧 啊 我 你 他 她 它 这 那 哪 谁 几 "
        "我们 什么 多少 哪个 哪些 哪里 哪一 怎么 怎样 如何 为什么 是否 请 请问 一个 时候",
    )
)


def keywords(text: str) -> list[str]:
    """Chinese words and English stems, without the most common ones."""
    words = split_words(
        _BROKEN_LINE.sub("", _plain(text)),
        lambda run: [run] if run in _COMMON else rjieba.cut_for_search(run),
        han=_UNSPACED,
    )
    stemmer = Stemmer.Stemmer("english", 0)  # one is not safe to share between threads
    return list(stemmer.stemWords([word for word in words if word not in _COMMON]))


def spelling(text: str) -> str:
    """Each word as written, and each Chinese character, so that any run of them can be found."""
    return " ".join(split_words(_plain(text), list, han=_UNSPACED))


def phrases(query: str) -> list[str]:
    """The spellings to look for exactly: the whole query, what it quotes, and its codes."""
    query = unicodedata.normalize("NFKC", query)
    codes = [word for word in _JOINED.findall(query) if len(word) > 3 and _CODE.search(word)]
    spelled = dict.fromkeys(map(spelling, [query, *_QUOTED.findall(query), *codes]))
    exact = [each for each in spelled if each and each.count(" ") < _LONGEST_PHRASE]
    return list(dict.fromkeys(exact[:_MOST_PHRASES] + _regrouped_numbers(query)[:_MOST_PHRASES]))


def _regrouped_numbers(query: str) -> list[str]:
    """The other spelling of each large number: 1,200 for 1200, and 1200 for 1,200."""
    return [
        spelling((whole.replace(",", "") if "," in whole else f"{int(whole):,}") + fraction)
        for whole, fraction in _NUMBER.findall(query)
    ]


def _plain(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()
