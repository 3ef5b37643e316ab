"""Cuts a message into the phrases of which a schedule is made, and whatever lies between them."""

import re
import unicodedata
from typing import NamedTuple

from graph.timing.zones import CHINESE_NAMES, zone_named

_MOST_CHARS = 400  # what follows is one unknown piece, so a long question costs no more
_SIMPLIFIED = str.maketrans(
    "週個這發點時鐘禮號後兩數據資結錄給請幫們煩謝運執詢報當沒為並與內條話裡組頻佈該圖"
    "將羣務設訂準標協調國東紐約倫臺灣爾韓磯舊貨車現單麼誰幾嗎別過隻僅會復複雙無則來對"
    "於’–—",
    "周个这发点时钟礼号后两数据资结录给请帮们烦谢运执询报当没为并与内条话里组频布该图"
    "将群务设订准标协调国东纽约伦台湾尔韩矶旧货车现单么谁几吗别过只仅会复复双无则来对"
    "于'--",
)

_EVERY = r"(?:every|each)(?: single)?"
_WORD = r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_COUNT = rf"(?:\d+(?:\.\d+)?|{_WORD}|fifteen|twenty|thirty|other|second|few|couple(?: of)?)"
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_RANGE = rf"{_DAY}(?: ?- ?| to | through | thru ){_DAY}"
_DAYS = rf"(?:{_RANGE}|{_DAY}|week ?ends?|week ?days?|work ?days?|(?:working|business) days?)"
_AND = r"(?:,? and |, ?| ?[&/] ?)"
_NTH = r"(?:\d+(?:st|nd|rd|th)|first|second|third|fifteenth|last)"
_MONTH = rf"of (?:{_EVERY}|the) month"
_PART = r"morning|afternoon|evening|night"
_HALF = rf"(?: ?[ap]\.?m\b\.?| in the (?:{_PART})| at night)"
_ROWS = r"(?:rows?|results?|data|records?|matches|something|anything)(?: to (?:show|report|post))?"
_N = r"(?:\d{1,3}|[零一二两三四五六七八九十]{1,3})"
_WEEK = r"(?:周|星期|礼拜)"
_ZH_DAY = r"[一二三四五六日天1-7](?![次\d:]|十?[点时]|(?<=一)遍)"
_ZH_SEND = r"(?:发送|推送|发布|播报|通知|提醒|发|推)"
_ZH_ROWS = r"(?:数据|结果|记录|资料|内容)"

# In order: of two that match at one place, the first is taken.
_ENGLISH = {
    "often": rf"{_EVERY} (?:{_COUNT} ?)?(?:minutes?|mins?|seconds?"
    rf"|secs?)(?! (?:{_DAY}|week|day|month))"
    rf"|{_EVERY} (?:half|quarter)(?: of)?(?: an)?[ -]hour|half[ -]hourly|twice (?:an|per) hour",
    "hours": rf"{_EVERY} (?:{_COUNT} ?)?(?:hours?|hrs?|h)|hourly|once (?:an|per|every) hour",
    "rare": rf"{_EVERY} {_COUNT} (?:{_DAYS}|days?|weeks?|months?|years?)"
    rf"|{_EVERY} (?:fortnight|quarter|year)"
    r"|bi-?(?:weekly|monthly)|fortnightly|quarterly|yearly|annually|once a (?:quarter|year)"
    rf"|(?:twice|{_COUNT} times) (?:(?:a|per|every) (?:day|week|month)|daily|weekly|monthly)"
    rf"|(?:{_EVERY} )?(?:{_NTH}|fourth) {_DAYS} {_MONTH}|{_EVERY} (?:{_NTH}|fourth) {_DAYS}",
    "days": rf"(?:{_EVERY} )?(?:{_NTH}(?: day)?{_AND}(?:the )?)*{_NTH}(?: day)? {_MONTH}"
    rf"|(?:start|beginning|end) {_MONTH}|(?:{_EVERY} )?month[ -]end"
    rf"|on (?:the {_NTH}(?: day)?(?:{_AND}(?:the )?{_NTH}(?: day)?)*|day \d+)(?: {_MONTH}"
    rf"|(?! {_DAYS}))",
    "weekdays": rf"(?:{_EVERY} )?{_DAYS}(?:{_AND}(?:{_EVERY} |on )?{_DAYS}\b)*",
    "daily": rf"{_EVERY} ?day|daily|once (?:a|per|every) day|{_EVERY}(?= (?:{_PART})\b)",
    "weekly": rf"{_EVERY} week|weekly|once (?:a|per|every) week",
    "monthly": rf"{_EVERY} month|monthly|once (?:a|per|every) month",
    "past": r"on the (?:half )?hour|(?:at )?(?::\d\d"
    r"|(?:\d\d?(?: minutes)?|half|quarter) past(?: the hour)?"
    rf"(?! (?:\d|{_WORD})))",
    "clock": rf"(?:at |@ ?)?(?:(?:12 )?(?:noon|midday|midnight)"
    rf"|(?:half|quarter) past (?:\d+|{_WORD}){_HALF}?"
    rf"|\d+[:.]\d\d(?::00)?{_HALF}?|(?:\d+|{_WORD})(?: o'?clock{_HALF}?|{_HALF}))"
    rf"|(?:at |@ ?)(?:\d+|{_WORD})(?![:.]\d)",
    "part": rf"(?:in the |at )?(?:{_PART})s?|nightly",
    "zone": r"(?:utc|gmt)(?: ?[-+] ?\d+(?::\d\d)?)?(?: time)?"
    r"|[a-z]+(?:/[a-z_-]+){1,2}(?:[-+]?\d+)?(?: time)?"
    r"|(?:[ecmp][sd]?t|cest|[jkib]st|hkt|sgt|ae[sd]t|cet)(?: time)?",
    "rows": r"(?:(?:but )?only )?(?:if|when|whenever) (?:"
    rf"(?:there(?: are| is|'s)|it (?:has|returns|finds)) (?:any |some )?{_ROWS}"
    rf"|(?:it is|it's) not empty|not empty"
    rf"|it isn't empty|non-?empty)|only with {_ROWS}"
    rf"|(?:unless|(?:but )?(?:skip(?: it)?|not) (?:if|when)) (?:(?:it is |it's )?empty"
    rf"|there(?: are| is|'s) no {_ROWS})",
    "book": r"schedule|set (?:this|that|it) up",
    "send": r"(?:re-?)?(?:post|send)|share|deliver|publish|dm|remind|notify|alert|ping|e-?mail",
    "run": r"(?:re-?)?run|repeat|refresh|check",
    "show": r"show|give|tell|get|do|update|i(?: want|'d like| would like| need)(?! you)"
    r"(?: to (?:get|see|receive))?",
    "this": r"(?:this|that|these|those|the(?: same| last| above)?) "
    r"(?:one|answer|results?|report|query|table|chart|numbers|figures)(?: above)?"
    r"|this|that|it|these|those|them|the (?:same|above)",
    "me": r"(?:to |with |for )?(?:me|us)|here|(?:to|in) (?:this|the) (?:channel|thread|chat)",
    "and": r"and",
    "filler": r"please|pls|kindly|thanks|thank you|ok|okay|great|nice|perfect|good|cool|hi|hey|now"
    r"|also"
    r"|(?:can|could|would|will) you|(?:can|could) (?:i|we)"
    r"|i(?: want|'d like| would like| need) you to|let's|again"
    r"|automatically|from now on|going forward|sharp|out|on|at|the|for|in"
    r"|to(?= (?:run|post|send)\b)",
}
_CHINESE = {
    "often": rf"每隔? ?(?:{_N} ?)?(?:分钟|秒钟?)|每隔?半个?(?:小时|钟头)|每刻钟",
    "hours": rf"每隔? ?(?:{_N} ?)?个?(?:小时|钟头)|每个?整点",
    "rare": rf"每个?月的?(?:第{_N}|最后一)个(?:工作日|{_WEEK}.)|每一?个?(?:季度|年)|每半个?[月年]"
    rf"|每(?:隔 ?{_N}|(?!一[天个周星礼]) ?{_N}) ?个?(?:天|{_WEEK}|月)|每?(?:隔|双)(?:天|日|周|月)"
    rf"|每个?(?:天|{_WEEK}|月) ?(?!一次){_N} ?次",
    "days": rf"每一?个?月的? ?(?:(?:{_N} ?[号日]?[、,和及与] ?)*{_N} ?[号日]|月?[初底末]|第一天"
    rf"|最后一天)"
    rf"|{_N} ?号|月[初底末]|最后一天",
    "weekdays": rf"(?:每逢?一?个?|逢)?(?:工作日|周末|{_WEEK}(?:[一二三四五六日天](?!次)"
    rf"|[1-7](?![\d次点时:]))"
    rf"(?:[到至~-]{_WEEK}?[一二三四五六日天1-7]|[、,和及与]?{_WEEK}[一二三四五六日天]"
    rf"|[、,和及与]?{_ZH_DAY})*)",
    "daily": r"每一?[天日]|天天|每(?=[早晚])",
    "weekly": rf"每一?个?{_WEEK}",
    "monthly": r"每一?个?月",
    "past": rf"的?第? ?{_N} ?分(?!钟)|整点|半点",
    "clock": rf"{_N} ?[点时](?:钟|整|半|[一三]刻| ?{_N} ?分|\d\d"
    rf"|[零一二三四五]?十[一二三四五六七八九]?)?",
    "part": r"凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|[早晚]",
    "zone": rf"(?:{CHINESE_NAMES})时间",
    "rows": rf"(?:如果|若|只有?在|仅在|只有|仅当|只要|当)?有{_ZH_ROWS}(?:的时候|的话|时)?"
    rf"(?:[, ]*(?:才|再|就){_ZH_SEND}?)?"
    rf"|(?:如果|若)?(?:没有?|无){_ZH_ROWS}(?:的时候|的话|时)?[, ]*[就则]?(?:不要|不用|不"
    rf"|别){_ZH_SEND}了?",
    "book": r"定时|定期",
    "send": rf"{_ZH_SEND}(?![的了过货车生现票放行表起出展明售薪荐广布送])",
    "run": r"(?:重新)?(?:运行|执行|跑)(?![的了过])",
    "show": r"查询|查|更新|刷新|显示|告诉",
    "this": r"(?:把|将)?(?:(?:这|那|该|此|上面的?|以上|刚才的?)[个份张条些]?(?:结果|报表|报告"
    r"|表格?|查询|数据|答案|回答|图表?)"
    r"|[这那][个份些]|它|结果)",
    "me": r"(?:给|向)?(?:我们?|大家)|(?:到|在)(?:这里|这个?(?:群|频道)里?|本群|本频道|群里)",
    "and": r"以及|[和及与]",
    "filler": r"请你?|麻烦你?|帮我们?|帮忙|谢谢|好的|很好|不错|以后|今后|能不能|能否|可不可以|可以"
    r"|能"
    r"|自动|准时|各?一[次下遍份]|[都在于按吧吗的]",
}
_KINDS = [*_ENGLISH, *_CHINESE]
_PIECE = re.compile(
    rf"(?<![a-z0-9_])(?:{'|'.join(f'({each})' for each in _ENGLISH.values())})(?![a-z0-9_]|'[a-z])"
    rf"|{'|'.join(f'({each})' for each in _CHINESE.values())}"
)
_PLACE_TIME = re.compile(r"(?:[a-z]+ ){1,3}time(?: ?zone)?")
_MARKS = " ,.;:!?()。、"


class Piece(NamedTuple):
    kind: str  # a key of the tables above, or "unknown"
    text: str  # in lower case and simplified characters
    start: int
    end: int


class ParsedMessage(NamedTuple):
    written: str
    pieces: list[Piece]

    def of(self, *kinds: str) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind in kinds]

    def quote(self, pieces: list[Piece]) -> str:
        return self.written[pieces[0].start : pieces[-1].end]


def cut(text: str) -> ParsedMessage:
    """Every character but spaces and punctuation ends up in a piece."""
    text = " ".join(text.split())
    written = unicodedata.normalize("NFKC", text[:_MOST_CHARS])[:_MOST_CHARS]
    if len(text) > _MOST_CHARS or len(written) == _MOST_CHARS:
        written += "…"
    # Character by character, so that places in the two texts agree.
    plain = "".join(char.lower()[0] for char in written).translate(_SIMPLIFIED)
    pieces: list[Piece] = []
    done = 0
    for match in _PIECE.finditer(plain):
        pieces += _between(plain, done, match.start(), pieces)
        pieces.append(Piece(_KINDS[(match.lastindex or 0) - 1], match[0], *match.span()))
        done = match.end()
    return ParsedMessage(written, pieces + _between(plain, done, len(plain), pieces))


def _between(plain: str, start: int, end: int, before: list[Piece]) -> list[Piece]:
    if not (text := plain[start:end].strip(_MARKS)):
        return []
    start = plain.index(text, start)
    # What these words mean depends on what they follow.
    kinds, kind = [piece.kind for piece in before[-2:]], "unknown"
    if _PLACE_TIME.fullmatch(text) and {"clock", "part", "weekdays", "daily"} & set(kinds):
        kind = "zone"
    elif re.fullmatch(r"\d\d?", text):  # "at 9, 13 and 17"
        listed = kinds[-1:] == ["clock"] and "," in plain[before[-1].end : start]
        kind = "clock" if listed or kinds == ["clock", "and"] else kind
    elif kinds[-1:] == ["clock"] and text.isascii() and zone_named(text):  # "at 9 London"
        kind = "zone"
    return [Piece(kind, text, start, start + len(text))]
