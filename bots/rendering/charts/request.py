"""What a question says about charts, in English or Chinese."""

import re
from typing import Literal, NamedTuple

Kind = Literal["line", "bar", "pie"]


def _words(pattern: str) -> re.Pattern[str]:
    # ASCII, so that a word ends where Chinese begins.
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def _named(english: str, chinese: str) -> re.Pattern[str]:
    # "Pie", "bar" and "line" are also things that companies sell or run.
    return _words(
        rf"\b(?:{english})[- ]?(?:(?:chart|graph|plot|diagram)s?\b|图)"
        rf"|\b(?:as|into|make it|make that|draw) (?:an? )?(?:{english})s?"
        rf"(?= ?(?:$|[.,!?]|instead|please|of\b|by\b))|(?:{chinese})图"
    )


_KINDS: dict[Kind, re.Pattern[str]] = {
    "pie": _named("pie|donut|doughnut", "饼状?|餅狀?|扇形|环形|圆环"),
    "bar": _named("bar|column", "柱[状形狀]?|条[形状]|條形|直方"),
    "line": _named("line|trend|area", "折线|折線|曲线|线形|趋势|走势|面积"),
}
_CHART = _words(
    r"(?<!org )\b(?:charts?|graphs?)\b(?! of accounts| database)|\b(?:histogram|visuali[sz]e)\b"
    r"|(?:^|[.,;!?] |\b(?:and|then|please|you|now|also) )(?:plot|draw)\b(?! #?\d+\b)"
    r"|\b(?:an?|the) (?:plot|visuali[sz]ation)(?: of\b(?! land)|[.?!]?$)"
    r"|图表|圖表|统计图|[画畫绘][^，。？]{0,20}[图圖](?![书片])|[作做出成用个张]图(?![书片纸])|画出|画一下|绘制"
    r"|(?:请|帮我)可视化|可视化(?:[各每这上]|一下|展示|显示|呈现|[。？]?$)"
)
# A refusal, with the kind that it may name.
_REFUSAL = _words(
    r"\b(?:no|not|without|skip|don['’]?t|never|instead of|rather than)"
    r"(?: (?:need|want|for|to|as|draw|make|show|include|add|give|use|me|an?|any|the))*"
    r"(?: (?P<en>pie|bar|line)(?: (?:chart|graph|plot)s?|(?= ?(?:$|[.,!?])))"
    r"| (?:(?:chart|graph|plot|picture)s?|visuali[sz]\w+|draw)\b)"
    r"|\b(?:table|text|numbers) only\b|\b(?:only|just) (?:an?|the) table\b"
    r"|(?:不要|不用|不需要?|无需|不必|[别別不](?=[画畫绘用]))(?:给我|再|生成|显示|[用画畫绘制做作出成])*"
    r"(?:(?P<zh>饼状?|柱[状形]?|条形|折线)图|[图圖](?![书片纸])表?|可视化)|只[要用看需]表格"
)
_TREND = _words(
    r"\b(?:trends?|over time|daily|weekly|hourly|(?:by|per|each) (?:hour|day|date|week))\b"
    r"|趋势|走势|变化|[每按逐](?:小时|[天日周])"
)
_RANKING = _words(
    r"\b(?:top|bottom|rank\w*|best|worst|highest|lowest|largest|biggest|smallest|least|fewest"
    r"|most(?! recent))\b|排[名行]|前[\d三四五六七八九十 ]|最[高低多少大小好差]"
)
_RECORDS = _words(
    r"\b(?:latest|newest|oldest|earliest|recent|records?|rows?|details?)\b"
    r"|\b(?:last|first) \w+ (?:sales|orders|entries|transactions)\b|最新|最早|记录|明细"
    r"|[\d一两二三四五六七八九十几哪那这] ?[条笔]"
)


class ChartRequest(NamedTuple):
    text: str
    asked: bool
    refused: bool
    kind: Kind | None
    trend: bool  # the question speaks of change over time
    ranking: bool
    records: bool  # it asks to see individual records


def chart_request(question: str) -> ChartRequest:
    question = " ".join(question.split())
    refused = any(not (no["en"] or no["zh"]) for no in _REFUSAL.finditer(question))
    rest = _REFUSAL.sub(" ", question).strip()
    named = {
        found.start(): kind for kind, words in _KINDS.items() for found in words.finditer(rest)
    }
    kind = named[max(named)] if named else None  # "turn the bar chart into a pie"
    asked = not refused and bool(kind or _CHART.search(rest))
    return ChartRequest(
        text=question.casefold(),
        asked=asked,
        refused=not asked and rest != question,
        kind=kind,
        trend=bool(_TREND.search(rest)),
        ranking=bool(_RANKING.search(rest)),
        records=bool(_RECORDS.search(rest)),
    )
