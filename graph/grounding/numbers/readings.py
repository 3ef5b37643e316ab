"""Runs of digits that may be one value or several: "1 812", "950,50", "4/22", "5 min 44 s"."""

import re
from collections.abc import Iterator

from graph.grounding.numbers.dates import Moment
from graph.grounding.numbers.evidence import NumberEvidence

_SECONDS = {"d": 86400, "天": 86400, "h": 3600, "小": 3600, "m": 60, "分": 60, "s": 1, "秒": 1}
_PART = re.compile(
    r"(\d{1,6}(?:\.\d{1,6})?) ?((?:days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[dhms])\b"
    r"|天|小时|分钟?|秒)",
    re.ASCII,
)
_RUN = re.compile(
    r"(?=\d)(?<![\d.,:/])(?:(?P<grouped>\d{1,3}(?:[ ']\d{3}){1,5}(?:[.,]\d{1,2})?"
    r"|\d{1,3}(?:\.\d{3}){1,5},\d{1,2}|\d{1,9},\d{1,2})"
    r"|(?P<day>\d\d?/\d\d?|\d\d-\d\d)|(?P<clock>\d{1,3}:\d\d(?::\d\d)?)"
    rf"|(?P<span>(?:{_PART.pattern}(?:,? (?:and )?(?=\d))?){{1,4}}))(?![\d/:])",
    re.ASCII,
)
_INTERVAL = re.compile(r"(?m)^(?:(\d{1,9}) days? ?)?(?:(\d{1,9}):(\d\d):(\d\d)[.\d]*)?$", re.ASCII)
_STORED_AS = (0.001, 1, 60, 3600, 86400)


def true_as_one(text: str, evidence: NumberEvidence) -> Iterator[tuple[int, int]]:
    """The runs that the grounds bear out whole. The rest are checked piece by piece."""
    for match in _RUN.finditer(text):
        if _is_true(match, evidence):
            yield match.span()


def _is_true(match: re.Match[str], evidence: NumberEvidence) -> bool:
    if match["day"]:
        a, b = map(int, re.split("[/-]", match[0]))
        days = tuple((None, m, d) for m, d in ((a, b), (b, a)) if 1 <= m <= 12)
        return evidence.calendar.knows(Moment(*match.span(), days))
    cells = [abs(v) for table in evidence.tables[:3] for s in table.measures for v in s.present]
    if match["grouped"]:
        digits = re.sub(r"[ ']|\.(?=\d{3})", "", match[0]).replace(",", ".")
        half = 0.5 * 10.0 ** -len(digits.partition(".")[2])
        return any(abs(cell - float(digits)) <= half for cell in cells)
    if match["clock"]:
        parts = list(zip(map(float, match[0].split(":")[::-1]), (1, 60, 3600), strict=False))
        step = 1.0
    else:
        found = _PART.findall(match[0])
        parts = [(float(count), _SECONDS[unit[0]]) for count, unit in found]
        step = parts[-1][1] * 10.0 ** -len(found[-1][0].partition(".")[2])
    known = [
        sum(int(count or 0) * unit for count, unit in zip(each, (86400, 3600, 60, 1), strict=True))
        for each in _INTERVAL.findall(evidence.cell_text)
        if any(each)
    ]
    stored = [cell * unit for cell in cells for unit in _STORED_AS] if len(parts) > 1 else []
    seconds = sum(count * unit for count, unit in parts)
    return any(-step / 2 <= each - seconds < step for each in (*known, *stored))
