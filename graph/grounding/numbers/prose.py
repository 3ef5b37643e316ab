"""Tells the numbers that claim something from those that are only part of the writing."""

import re

from graph.grounding.numbers.figures import Figure

_NOT_PROSE = re.compile(
    r"""```.*?(?:```|\Z)
    |`(?![-$€£¥]?[\d,.]+%?`)[^`\n]{1,500}`
    |(?:https?://|www\.)[!-~]+
    |<[@\#!][^<>\s]{1,80}>
    |\[\^?\d{1,2}(?:\ ?[,–-]\ ?\d{1,2}){0,9}\]|【\d[^【】]{0,40}】
    |^[\ \t>*_\#-]{0,12}\d{1,3}(?:[.)](?=[\s*]|[^\x00-\x7f])|[、）])
    |(?<![\w)])[(（][1-9][)）](?=\ ?[^\W\d])(?!\ ?(?:and|or|but|while)\b|[和与及])
    |(?<=[:;：；])\ ?\d[)）、]
    |^\|\ ?\d{1,2}\ ?(?=\|[^|\n]{0,80}[^\W\d])
    |第\ ?\d+(?:\ ?[-–、至到和]\ ?\d+)?
    |(?<![\d.,])(?:[1-4]\ ?季度|\d\d?(?=\ ?[-–—~至到、和]\ ?\d\d?\ ?月))
    |(?:\#|\bNo\.\ ?|\b(?i:rank(?:ed|s)?|number|step|option|pages?|pp?\.|section|chapter|slide
        |quarter|week|row|line|table|figure)\ )
        \d{1,2}(?:[.–-]\d{1,2}){0,3}(?![\d%]|[.,]\d|\ ?[kM]\b)
    |\b24/7\b|\b[12]\d{2}0s\b|\b[1-9]0s\b|\d0\ ?年代|\d0后|\d{1,2}\ ?世纪
    |(?<=\b(?:19|20)\d\d)[–/](?:[2-9]\d|1[3-9])\b
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_SCALE = re.compile(r"(?:out of|scale of|\bper|\bevery|每|满分为?|\d ?/) ?$")
_SCALE_AFTER = re.compile(r"-(?:point|star) scale| ?分制")
_PERIOD_BEFORE = re.compile(r"(?:last|past|previous|prior|trailing|next|过去的?|近|未来) ?$")
_PERIOD = re.compile(
    r"(?:7|14|30|90|365)[ -]?(?:day|天|日)|24[ -]?(?:hour|小时)|(?:3|6|12)[ -]?(?:month|个月)"
)
_SELECTION = re.compile(
    r"(?:\b(?:top|bottom|first|last|latest|other|remaining|next)|[前后]|其余的?|其他|另外|剩[下余]的?)"
    r"[ *-]*$",
    re.IGNORECASE,
)
_SELECTION_AFTER = re.compile(
    r" (?:others?\b|more\b(?! than)(?! \w+ than)"
    r"|largest|biggest|smallest|highest|lowest|most\b|best)"
)
_COUNTED = re.compile(
    r"[*_]*(?: (?!(?:is|was|has|as|[a-z]+(?:ads|nds|ows|ins|lds|nks|ves))\b)[a-z]+s\b"
    r"| ?[个条名位家种次人件笔所部只项行元岁])"
)
_ROWS = re.compile(
    r"[*_]* ?(?:(?:matching )?(?:rows?|records?|results?|entries|matches)\b|in (?:all|total)\b"
    r"|of the rows\b|[条个行](?:记录|结果|数据))"
)
_SUMMARY = re.compile(
    r"(?:\b(?:total|average|mean|sum) (?:is|was|of)|\bcomes? to|合计|总计|总共|平均|均值|相差)"
    r"[为是有 *$¥]*$"
)
_PICKS_A_ROW = re.compile(r"[a-z]{2}est\b|most|least|top|lead|max|min|each|from|[最各每从]|第一")
_OTHER_ROWS = re.compile(
    r"follow|after|then|other|than|\bvs|versus|next|ahead|behind|rest\b|compar|against|while|whereas|but\b"
    r"|from|\bof\W*$|runner|second|everyone|except|[a-z]{2}est\b|其[他余次]|[比从而除最]|第二"
)
_BOUND = re.compile(
    r"(?:than|above|below|over|under|least|most|exceed\w*|(?:limit|target|threshold)\D*|[<>≥≤于过到])"
    r"[ =*$¥]*$"
)
_CLAUSE_START = re.compile(r"[;；]|,\s(?=\D*\b(?:and|with)\b)")
_CLAUSE_END = re.compile(r"[*_]*(?:\s*$|[\n.,;)。，；）])")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")
_REACH = 240


def only_prose(text: str) -> str:
    """The text with code, links, citations, list numbers and ranks blanked out."""
    return _NOT_PROSE.sub(lambda match: " " * len(match[0]), text)


def is_convention(text: str, figure: Figure) -> bool:
    """As in "out of 5", "per 1,000" and "the last 30 days"."""
    before = _before(text, figure)
    if figure.value in (5, 10, 100, 1e3, 1e4, 1e5) and figure.kind == "plain":
        rating = re.search(r"\.\d+\** ?(?:stars? )?(?:out of |/ ?)$|per $|每 ?$|满分为? ?$", before)
        if (rating and _SCALE.search(before)) or _SCALE_AFTER.match(text, figure.end):
            return True
    if figure.value == 100 and re.search(r"[×*] ?$", before) and "**" not in before[-2:]:
        return True
    return bool(_PERIOD.match(text, figure.start) and _PERIOD_BEFORE.search(before))


def is_selection(text: str, figure: Figure) -> bool:
    """As in "the top 3" and "12 more": the writer's own choice of rows."""
    return figure.whole and bool(
        _SELECTION.search(_before(text, figure)) or _SELECTION_AFTER.match(text, figure.end)
    )


def is_counted(text: str, figure: Figure) -> bool:
    """As in "5 orders", which no id can be."""
    if re.search(r"(?i)(?:id|编号)\W{0,3}(?:[为是]|is )?$", _before(text, figure)):
        return False
    return bool(_COUNTED.match(text, figure.end))


def sums_up(text: str, figure: Figure) -> bool:
    """As in "7 rows" and "the total is 7": said of the whole result, and of no one row."""
    said = _ROWS.match(text, figure.end) or _SUMMARY.search(_before(text, figure).lower())
    return bool(said) and not _PICKS_A_ROW.search(text[slice(*sentence(text, figure))].lower())


def subject(text: str, figure: Figure) -> str:
    """The words that lead up to the figure, unless they may be turning to another row."""
    lead = _CLAUSE_START.split(text[sentence(text, figure)[0] : figure.start].lower())[-1]
    return "" if _OTHER_ROWS.search(lead) else lead


def is_bound(text: str, figure: Figure) -> bool:
    """As in "above 500", which repeats a threshold."""
    return bool(_BOUND.search(_before(text, figure).lower()))


def ends_clause(text: str, figure: Figure) -> bool:
    return bool(_CLAUSE_END.match(text, figure.end))


def sentence(text: str, figure: Figure) -> tuple[int, int]:
    start, end = max(0, figure.start - _REACH), min(len(text), figure.end + _REACH)
    for match in _SENTENCE_END.finditer(text, start, figure.start):
        start = match.end()
    stop = _SENTENCE_END.search(text, figure.end, end)
    return start, stop.start() if stop else end


def _before(text: str, figure: Figure) -> str:
    return text[max(0, figure.start - 24) : figure.start]
