"""How references to files and pages are written in English and Chinese prose."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

GONE = "\ufdd0"  # a noncharacter, which stands for a reference that was taken out
EXTENSION = r"\.(?:pdf|docx?|xls[xm]?|pptx?|[ct]sv|md|markdown|html?|txt)(?!\.?[a-z0-9_/])"
# What follows the scheme or the host of an address, up to where prose takes over.
URL_REST = (
    r"(?:[^\s<>()\[\]\"`“”\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,200}\)){1,2000}"
    r"(?<![.,;:!?*'])"
)
URL = rf"https?://{URL_REST}"

_REACH = 300  # how far back a name and its lead-in are looked for
_SPAN = r"\d{1,7}(?: ?[-–~至到] ?\d{1,7})?"
_NUMBERED = (
    rf"(?:pages|pp\.|slides|rows) ?{_SPAN}(?:(?:, | and ){_SPAN}(?=[,.;)\]]| and \d|$)){{0,9}}"
    rf"|(?:page|p\.?|slide|row) ?{_SPAN}|第 ?{_SPAN}(?:、{_SPAN}){{0,9}} ?[页行张]"
)
_PLACE = rf"(?:sheet [^\n,;()\[\]]{{1,33}}, )?(?:{_NUMBERED})"
_PLACE_BEFORE = re.compile(rf"\b(?P<place>{_PLACE}) (?:of|in) (?:the )?(?P<open>[`*\"“]*)\Z", re.I)
_PLACE_AFTER = re.compile(
    r"(?P<close>[`*\"”》]{0,2})"
    rf"(?P<place>, (?:(?!{EXTENSION})[^\[\];\n]){{1,150}}(?=\])"  # a heading, as the tool writes it
    rf"|[,，:：]? ?的?{_PLACE}| ?[(（]{_PLACE}[)）])?",
    re.IGNORECASE,
)
_LATIN_NAME = re.compile(
    r"(?:\b(?!(?:See|In|Per|From|The|Also)\b)[A-Z][\w&-]* ){1,4}[A-Z\d][\w.-]*\Z|[\w./-]+\Z", re.A
)
# Chinese has no spaces, so a name starts after the last word that can lead up to one.
_CHINESE_NAME = re.compile(
    r"(?:\w*(?:根据|依据|参考|来自|出自|按照|[见在为于是和到了的看读]))?([\w./-]{2,16}\.\w+)\Z"
)
_SOURCES = r"(?:sources?|references?|citations?|来源|出处|参考(?:资料|文献|链接)?|资料来源)"
_LEAD_IN = rf"(?:{_SOURCES}|according to|see(?: also)?|per|from|and|根据|[参详另]?见|和)"
_CITING = re.compile(
    rf"(?:{_SOURCES}\W{{0,2}}[:：][^\n]*|(?:according to|根据|[参详]见|\[|【)\W{{0,3}})\Z", re.I
)
_SUGGESTING = re.compile(
    r"(?:\b(?:save|export|upload|download|attach|send|rename|name it|call it|such as|for example)"
    r"|e\.g\.|保存|另存|导出|上传|下载|命名|例如|比如)[^\n.;。；，]{0,40}\Z",
    re.IGNORECASE,
)
_WRAPPED = re.compile(rf"[`*\"“《<]{{1,2}}{GONE}[`*\"”》>]{{1,2}}")
_BRACKETS = re.compile(r"( ?)([\[(（【])([^\[\]()（）【】\n]{1,400})([\])）】])")
_GONE_FROM_LIST = re.compile(rf"(?:[,，;；、]| and) ?{GONE}|{GONE}[,，;；、] ?")
_HEADING_OF_GONE = re.compile(rf"{GONE}, (?:sheet|section|[A-Z])[\w >]{{0,40}}\Z")
_SOURCES_LINE = re.compile(rf"\W{{0,6}}{_SOURCES}\W{{0,2}}[:：]", re.IGNORECASE)
_LAST_SENTENCE = re.compile(
    rf"(?<=[.!?。！？]) ?{_LEAD_IN}[:：]? ?{GONE}[.。]?\Z|(?<=[.!?。！？]) ?{GONE}\Z", re.IGNORECASE
)
_BARE_HEADING = re.compile(rf"^[^\w\n]{{0,6}}{_SOURCES}[^\w\n]{{0,6}}\Z", re.I | re.M)
_FOOTNOTE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`| ?(?<![A-Za-z_])(\[\^?\d\d?\])(?!\()", re.S)


class FileReference(NamedTuple):
    """A file's name in a text, with the page or other place that goes with it."""

    start: int
    end: int
    name: str
    place: str
    without_place: str
    cites: bool  # it is unmistakably given as a source
    suggested: bool  # as in "save it as report.csv"


def file_ending(text: str, earliest: int, end: int, known: Collection[str]) -> FileReference:
    """The reference whose extension ends at `end`. `known` names are in lower case."""
    before = text[max(earliest, end - _REACH) : end]
    name = _known_name(before, known) or _name(before)
    start = end - len(name)
    lead = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    place, opening, closing = "", "", ""
    if (after := _PLACE_AFTER.match(text, end)) and after["place"]:
        place, closing, end = after["place"], after["close"], after.end()
    elif ahead := _PLACE_BEFORE.search(before.removesuffix(name)):
        place, opening, start = ahead["place"], ahead["open"], start - len(ahead[0])
    cites = "." in name[1:] and bool(place or _CITING.search(lead))
    suggested = name.startswith(".") or bool(_SUGGESTING.search(lead[-55:]))  # or "a .pdf"
    return FileReference(start, end, name, place, opening + name + closing, cites, suggested)


def _known_name(before: str, known: Collection[str]) -> str | None:
    for name in sorted(known, key=len, reverse=True):
        lead, written = before[: -len(name)], before[-len(name) :]
        longer = re.search(r"[A-Za-z0-9_-]\Z", lead) and name[0].isascii()
        enclosed = re.search(r"[\[《](?!\w*(?:见|据|自))\w+\Z", lead[-20:])
        if written.lower() == name and not (longer or enclosed):
            return written
    return None


def _name(before: str) -> str:
    if enclosed := re.search(r"[\[《]([^\[\]《》:：;,\n]{1,100})\Z", before):
        return enclosed[1]
    latin = _LATIN_NAME.search(before[-100:])
    name = latin[0] if latin else before
    if not re.match("[A-Za-z]{3}", name) and (chinese := _CHINESE_NAME.search(before[-40:])):
        return name if chinese[1].isascii() else chinese[1]
    return name


def file_key(name: str) -> str:
    """The end of a file name. Its start is left out, as it can run into the words before it."""
    stem, _, extension = name.lower().rpartition(".")
    latin = re.search(r"[a-z0-9_.-]*\Z", stem[-60:])
    sure = latin[0] if latin and latin[0] else re.split(r"\W", stem[-3:])[-1]
    return f"{sure}.{extension}"


def file_keys(text: str) -> set[str]:
    ends = (found.end() for found in re.finditer(EXTENSION, text, re.IGNORECASE))
    names = [text[max(0, end - 70) : end] for end in ends]
    return {file_key(each) for name in names for each in (name, _name(name))}


def file_and_place(citation: str) -> tuple[str, str]:
    extension = re.search(rf"{EXTENSION}(?=, |$)", citation, re.IGNORECASE)
    at = extension.end() if extension else len(citation)
    return citation[:at], citation[at + 2 :]


def at_place(claimed: str, places: Mapping[str, str]) -> list[str]:
    """The file's passages at the cited pages or heading, or none if any was not retrieved."""
    claimed = claimed.strip(",，:： ()（）").casefold()
    if not (spans := _spans(claimed)):
        return [name for name, place in places.items() if claimed in place.casefold()][:1]
    sheet = re.match(r"sheet (.*?), ", claimed)
    real = {
        name: _spans(place)
        for name, place in places.items()
        if not sheet or sheet[1].strip("\"'“”") in place.casefold()
    }
    meant: list[str] = []
    for number in (number for span in spans for number in span):
        holding = [name for name, own in real.items() if any(a <= number <= b for a, b in own)]
        if not holding:
            return []
        meant.append(holding[0])
    return meant


def _spans(place: str) -> list[tuple[int, int]]:
    numbered = re.findall(rf"(?<![a-z])(?:{_NUMBERED})", place, re.IGNORECASE)
    spans = [re.findall(r"\d+", span) for span in re.findall(_SPAN, " ; ".join(numbered))]
    return [(int(span[0]), int(span[-1])) for span in spans]


def without_gone(text: str, notice: str, footnotes: Callable[[str], bool]) -> str:
    """Removes each GONE along with the brackets or line around it, or puts `notice` in its place.

    A mark such as [1] is removed too, if `footnotes` says that it is one and no line explains it.
    """
    lines = [_closed(line) if GONE in line else line for line in text.split("\n")]
    closed = "\n".join(line for line in lines if line is not None)
    explained = set(re.findall(r"^[-* ]{0,4}(\[\^?\d\d?\])", closed, re.MULTILINE))
    closed = _FOOTNOTE.sub(
        lambda mark: "" if mark[1] and mark[1] not in explained and footnotes(mark[1]) else mark[0],
        closed,
    )
    if closed != text:
        closed = _BARE_HEADING.sub("", closed.strip()).strip() or GONE
    return closed.replace(GONE, notice)


def _closed(line: str) -> str | None:
    line = _BRACKETS.sub(_bracket, _WRAPPED.sub(GONE, line))
    if _SOURCES_LINE.match(line):
        line = _GONE_FROM_LIST.sub("", line)
    return None if _only_gone(line) else _LAST_SENTENCE.sub("", line)


def _only_gone(text: str) -> bool:
    """Whether only list marks, removed references and words such as "see" are left in it."""
    rest = re.sub(r"\A\W{0,4}\d\d?[.)\]]", "", text)
    return not re.search(r"\w", re.sub(_LEAD_IN, "", rest, flags=re.IGNORECASE))


def _bracket(found: re.Match[str]) -> str:
    space, opening, inside, closing = found.groups()
    if GONE not in inside:
        return found[0]
    parts = [_HEADING_OF_GONE.sub(GONE, part) for part in re.split("[;；]", inside)]
    kept = [part for part in parts if GONE not in part or not _only_gone(part)]
    rest = _GONE_FROM_LIST.sub("", ";".join(kept)) if opening in "[【" else ";".join(kept)
    return f"{space}{opening}{rest.strip()}{closing}" if kept else ""
