"""Reads the words around a number: its sentence, its clause, and whether it claims anything."""

import re
from typing import NamedTuple, Protocol

from graph.grounding.numbers.text.figures import Figure

_NOT_PROSE = re.compile(
    r"""```.*?(?:```|\Z)
    |`(?![-$€£¥]?[\d,.]+%?`)[^`\n]{1,500}`
    |(?:https?://|www\.)[!-~]+
    |(?:\b(?:Shall\ I|Should\ I|Would\ you\ like|Do\ you\ want|Want\ me)|要不要|是否需要|需要我)
        [^.?。？\n]{0,200}[?？]
    |\bI\ (?:can|could)\ (?:still\ |also\ )?(?:set\ up|schedule|send|run|limit)\b[^.,\n]{0,200}
    |<[@\#!][^<>\s]{1,80}>
    |\[\^?\d{1,2}(?:\ ?[,–-]\ ?\d{1,2}){0,9}\]|【\d[^【】]{0,40}】
    |^[\ \t>*_\#-]{0,12}\d{1,3}(?:[.)](?=[\s*]|[^\x00-\x7f])|[、）])
    |(?<![\w)])[(（][1-9][)）](?=\ ?[^\W\d])(?!\ ?(?:and|or|but|while)\b|[和与及])
    |(?<=[:;：；])\ ?\d[)）、]
    |^\|\ ?\d{1,2}\ ?(?=\|[^|\n]{0,80}[^\W\d])
    |第\ ?\d+(?:\ ?[-–、至到和]\ ?\d+)?
    |(?<![\d.,])(?:[1-4]\ ?季度|\d\d?(?:월|분기)|\d\d?位(?=[のはで])
        |\d\d?(?=\ ?[-–—~〜至到、和]\ ?\d\d?\ ?月))
    |(?:\#|\bNo\.\ ?|\b(?i:rank(?:ed|s)?|number|step|option|pages?|pp?\.|section|chapter|slide
        |quarter|week|row|line|table|figure)\ )
        \d{1,2}(?:[.–-]\d{1,2}){0,3}(?![\d%]|[.,]\d|\ ?[kM]\b)
    |\b1\ in\ \d\d?\b(?![\d,.]\d)
    |\b24/7\b|\b[12]\d{2}0s\b|\b[1-9]0s\b|\d0\ ?年代|\d0后|\d{1,2}\ ?世纪
    |(?<=\b(?:19|20)\d\d)[–/](?:[2-9]\d|1[3-9])\b
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_SCALE_BEFORE = re.compile(
    r"(?:\.\d+\** ?(?:stars? )?(?:out of |/ ?)|\b(?:per|every|each|pro|por|cada|je|scale of) "
    r"|每 ?|满分为? ?|[^\W\d]/|× ?)[$€£¥]?$"
)
_SCALE_AFTER = re.compile(r"-(?:point|star) scale| ?分制|\w{1,3}[あ当]たり")
_PERIOD_BEFORE = re.compile(
    r"(?:last|latest|recent|past|previous|prior|trailing|next|within|after|过去的?|近|未来) ?$"
)
_PERIOD = re.compile(
    r"(?:7|14|30|60|90|180|365)[ -]?(?:day|天|日)"
    r"|24[ -]?(?:hour|小时)|(?:3|6|12)[ -]?(?:month|个月)"
)
_SELECTION = re.compile(
    r"(?:\b(?:top|bottom|first|last|latest|other|remaining|next)|[前后]|其余的?|其他|另外"
    r"|剩[下余]的?)"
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
_BOUND = re.compile(
    r"(?:than|above|below|over|under|least|most|exceed\w*|past"
    r"|passed|reach\w*|between|between \S+ and|clears?|(?:limit|target"
    r"|threshold)\D*|[<>≥≤于过]|不到)"
    r"[ =*$¥]*$"
)
_PART_BEFORE = re.compile(
    r"(?:\b(?:than|over|above|exceed\w*|at least|up to|beyond|last|latest"
    r"|(?:cut|capp?|truncat|stopp?|limit)\w*(?: off| short)? (?:at|to|of|after|is)"
    r"|show\w*|list\w*|display\w*|fetch\w*|here are|sample of)(?: only| the| just)*"
    r"|[>≥]|超[过出]了?|至少|不少于|[多大]于|上限[为是]?|(?:显示|列出|展示|读取"
    r"|获取)了?)[ *_$€£¥]*$"
    r"|(?:\b(?:first|top|these|those|shown)\b|[前这])(?:[^,;，]|,\d)*$",
    re.IGNORECASE,
)
_PART_AFTER = re.compile(
    r"[*_]*(?:\+|(?: \w+){0,2} or more|[ -]rows? (?:limit|cap)"
    r"|(?: \w+){0,3} (?:shown|listed|fetched)| ?[多余]| ?\w{0,3}(?:以上|上限))",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"in total|in all\b|altogether|a total of|总共|一共|共有|共计|总数", re.I)
SENTENCE_END = re.compile(
    r"(?<!\b(?:vs|ca|Dr|Mr|Ms|St))(?<!\b(?:Mio|Mrs))(?!(?<=No)\. \d)[.!?][*_]*(?=\s)|[。！？\n]"
)
CLAUSE_END = re.compile(
    SENTENCE_END.pattern + r"|[;；，、—]|,(?!\d)| [–-] |[而但]"
    r"|\b(?:and|but|yet|while|whereas|(?:al)?though|y|pero|mientras|und|aber|während|et|mais)\b"
)
REACH = 300  # Words further from a figure than this many characters say nothing of it.


class Located(Protocol):
    """Anything that has a place in the answer's text."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Span(NamedTuple):
    """A stretch of the answer's text."""

    start: int
    end: int

    def holds(self, part: Located) -> bool:
        return self.start <= part.start < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def only_prose(text: str) -> str:
    """The text with code, links, citations, list numbers, ranks and offers blanked out."""
    return _NOT_PROSE.sub(lambda match: " " * len(match[0]), text)


def is_convention(text: str, figure: Figure) -> bool:
    """As in "out of 5", "per 1,000" and "the last 30 days"."""
    before = _before(text, figure)
    if (
        figure.value in (1, 5, 10, 100, 1e3, 1e4, 1e5)
        and figure.kind == "plain"
        and (_SCALE_BEFORE.search(before) or _SCALE_AFTER.match(text, figure.end))
    ):
        return True
    if (
        figure.whole
        and 0 < figure.value < 32
        and text[figure.end : figure.end + 2].lstrip()[:1] in ("日", "号", "点")
    ):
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
    return bool(said) and not _PICKS_A_ROW.search(" ".join(_sentence(text, figure)).lower())


def is_bound(text: str, figure: Figure) -> bool:
    """As in "above 500", which repeats a threshold."""
    after = re.match(
        r" ?\w{0,3}(?:以[上下内]|之间|内)| ?到 ?\d| or (?:more|less|higher|lower)",
        text[figure.end :][:12],
    )
    return bool(after or _BOUND.search(_before(text, figure).lower()))


def is_in_a_range(text: str, figure: Figure) -> bool:
    """As in "10-30 minutes"."""
    around = f"{_before(text, figure)}#{text[figure.end : figure.end + 6]}"
    return bool(re.search(r"\d ?[-–~至到] ?#|# ?[-–~至到] ?\d", around))


def is_said_of_a_part(text: str, figure: Figure) -> bool:
    """As in "the first 30", "more than 10,000" and "cut off at 10,000 rows"."""
    before = _sentence(text, figure)[0][-60:]
    return bool(_PART_BEFORE.search(before) or _PART_AFTER.match(text, figure.end))


def is_said_of_the_whole(text: str, figure: Figure) -> bool:
    """As in "100 customers in total". "100 rows in total" speaks of the result itself."""
    is_whole = _WHOLE.search(" ".join(_sentence(text, figure))) and not is_said_of_a_part(
        text, figure
    )
    return (
        bool(is_whole)
        and is_counted(text, figure)
        and not re.match(
            r"\W*(?:rows|results|records|[条个行](?:记录|结果))", text[figure.end :][:12]
        )
    )


def _sentence(text: str, figure: Figure) -> tuple[str, str]:
    """The figure's sentence before it and after it."""
    before, after = text[max(0, figure.start - REACH) : figure.start], text[figure.end :][:REACH]
    return SENTENCE_END.split(before)[-1], SENTENCE_END.split(after)[0]


def _before(text: str, figure: Figure) -> str:
    return text[max(0, figure.start - 24) : figure.start]
