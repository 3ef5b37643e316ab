"""The words that the check understands. All the patterns are for lower-case text.

A word that is missing here makes the check say less, or ask for a more obvious derivation. A word
belongs in the lists of directions and extremes only if it means the same for any kind of data:
"higher" does, but "better" and "faster" do not.
"""

import re
from collections.abc import Iterator


def _words(latin: str, unspaced: str = "") -> re.Pattern[str]:
    """Whole words in Latin script, or words of a language that is written without spaces."""
    return re.compile(rf"(?<![a-zà-ÿ_])(?:{latin})(?![a-zà-ÿ_])" + f"|{unspaced}" * bool(unspaced))


# "More efficient" and "less reliable" are qualities that a smaller number may have more of.
_NO_QUALITY = r"(?! (?!expensive|frequent)\w+(?:ent|able|ive|ical|ly|ate)\b)"

# A change over time.
ROSE = _words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|jump\w*|gain(?:s|ed)?"
    r"|surg(?:e|ed|es)|soar\w*|spiked|rebound\w*|recovered|expanded|widened|doubled|tripled"
    r"|(?:up)?lift|(?<!make )(?<!makes )(?<!made )(?<!making )(?<!signed )"
    r"(?<!take )(?<!takes )(?<!took )"
    r"(?<!add )(?<!adds )(?<!came )(?<!ended )(?<!-)up(?! to\b)"
    r"|subi\w+|creci\w+|aument\w+|(?:ge)?stieg\w*|wuchs\w*|gewachsen|anstieg|zuwachs|hausse",
    r"走高|上行|增长|增加|上升|上涨|提高|提升|回升|攀升|反弹|[增涨升][了至到幅]|[微大净][增涨]"
    r"|増加|上昇|伸び|増え|増(?![減額])",
)
FELL = _words(
    r"fell|fall(?:s|en|ing)?(?! (?:in|into|under|within|on|short))|drop\w*|declin\w+|decreas\w+"
    r"|shr[aiu]nk\w*|dip(?:s|ped|ping)?|slid(?:es?)?|slipp\w+|plung\w+|sank|tumbl\w+|slump\w*"
    r"|reduc\w+|cut|narrowed|halved|eased|(?<!break )(?<!breaks )(?<!broken )(?<!-)down"
    r"|baj[óa]|bajaron|cay[óe]\w*|caída|disminu\w+|sanken|gesunken|fiel(?:en)?|rückgang|baisse",
    r"走低|下行|下降|下滑|下跌|减少|降低|回落|萎缩|缩短|[减跌降][了至到幅]|[微大净][降跌减]|減少"
    r"|低下|下落|減り|減っ|(?<!増)減",
)
# One thing compared with another.
MORE = _words(
    rf"more{_NO_QUALITY}|higher|larger|bigger|greater"
    r"|longer|taller|heavier|pricier|costlier|dearer|busier|above"
    r"|over(?! (?:time|the (?:\w+ ){0,2}(?:day|week|month|quarter|year|period)))"
    r"|exceed\w*|overspen\w+|surplus|más|mayor|por encima|mehr|höher|größer|länger"
    r"|teurer|über",
    r"[高多大长]于|[高多超]出|超[过支额了]"
    r"|(?<![最很许差不提增时成延])[多高大长贵](?=[花卖用赚等]?了?[约近 *]*\d|[了一两得]|[，。])",
)
LESS = _words(
    rf"less{_NO_QUALITY}|fewer|lower|smaller|shorter|lighter|cheaper|quieter|below|under"
    r"|short|shortfall|underspen\w+|menos|menor|por debajo"
    r"|weniger|niedriger|kleiner|kürzer|günstiger|unter",
    r"[低少小短]于|节[省约]|结余|(?<![最很至多减降不缩])(?:[少低小短]"
    r"|便宜)(?=[花卖用赚等]?了?[约近 *]*\d|[了一两得]|[，。])",
)
# These say which way a duration goes, but not which way a speed or a rate does.
SLOWER = _words(r"slower|later", r"(?<!最)慢")
FASTER = _words(r"faster|quicker|earlier|sooner", r"(?<!最)快(?=了?[约近 *]*\d|[，。])")
EARNED = _words(r"earn\w*|made|profit of|gained|ganó", r"盈利|赚|净流入|黒字")
LOST = _words(r"lost|los(?:es|ing|s|ses)|deficit|perdió|verlust", r"亏|净流出|赤字")

HIGHEST = _words(
    r"highest|largest|biggest|greatest|longest|tallest|heaviest|busiest|priciest|costliest"
    r"|most (?:expensive|popular|common)|(?:(?<=the )|(?<=sold ))most(?! of)"
    r"|peak(?:s|ed)?|top(?![ -]\w*\d)|tops(?! \W?\d)"
    r"|leads(?= with| at| the|\W*$)"
    r"|höchste\w*|größte\w*|meisten|más alt[oa]",
    r"最[高多大长贵忙]|峰值|居首|最も[高多大長]|最長",
)
LOWEST = _words(
    r"lowest|smallest|shortest|lightest|quietest|cheapest|fewest|bottom(?:s|ed)?"
    r"|least (?:expensive|popular|common)|(?<!at )least"
    r"|trough|niedrigste\w*|kleinste\w*|wenigsten|más baj[oa]",
    r"最[低少小短]|最便宜|垫底|低谷|最も[低少小短安]",
)
SLOWEST, FASTEST = _words(r"slowest", r"最[慢久]"), _words(r"fastest|quickest", r"最快")

# Each kind has its words for more and for less.
DIRECTIONS = {
    "change": (ROSE, FELL),
    "size": (MORE, LESS),
    "speed": (SLOWER, FASTER),
    "profit": (EARNED, LOST),
}
EXTREMES = {"size": (HIGHEST, LOWEST), "speed": (SLOWEST, FASTEST)}
# These have a direction only for a column of which more is plainly better.
MERITS = {
    "merit": (
        _words(r"better|improved|ahead|beat(?:s|ing)?|outperform\w+", r"领先|[优好]于|更好"),
        _words(
            r"worse(?:ned)?|behind|trail(?:s|ed|ing)|lagg\w+|underperform\w+",
            r"落后|更差",
        ),
    )
}
GOOD_COLUMN = re.compile(
    r"(?!.*(?:cost|churn|los[st]|refund|days|time|risk|成本|流失))"
    r".*(?:revenue|sales|profit|margin|conver|cvr|rating|retention|uptime|attain|收入|销售额|利润|转化率)"
)
OPPOSITES = {
    "merit": ("less", "more"),
    "change": ("a fall", "a rise"),
    "size": ("less", "more"),
    "speed": ("a shorter time", "a longer time"),
    "profit": ("a loss", "a profit"),
}
# These need not be about the figure that they stand next to.
VAGUE = _words(r"largest|biggest|greatest|smallest|busiest|quietest|top|tops|leads", r"最[大小忙]")
# These say by themselves that something changed. "The increase" may speak of anything.
VERB = _words(r"rose|grew|fell|shrank|sank|slid|fallen|risen|grown|\w+ed|up|down", r"[^\x00-\x7f]+")
OF_A_CHANGE = _words(r"growth|pace|change|gap|gain|loss|swing|leak", r"增[速幅]|[涨降跌]幅|放缓")
# In "the cheapest plan", the word may be about something that the result does not hold.
NOUN = re.compile(
    r"[ -](?!(?:at|with|of|in|on|by|to|is|was|ones?|and|for|overall)\b)[a-z-]+(?: [a-z]+)?"
    r"|的[^是，。]"
)
ASKS_FOR_AN_END = re.compile(r"[a-z]{2}est\b|most|least|top|worst|peak|最")
AMOUNT = _words(r"most|least|fewest", r"最[多少]")
PER = _words(r"per|each|average|rate|ratio|share|margin|relative", r"[均率每]|单[次位]|占比")
# An extreme among only some of the rows, or a place next to the extreme.
QUALIFIED = _words(
    r"second|third|fourth|next|among|one of|two|(?<!of the )(?:three|four|five)|since|until"
    r"|other|remaining|rest"
    r"|after|behind|except|excluding|apart|aside|outside|both|(?:near|nearly|almost)(?! \W*\d)|then"
    r"|of the \w+s"
    r"|(?:any|all|every) \w+ (?:with|that|in)|zweit\w+|segund[oa]",
    r"第[二三四]|其次|之一|其[他余中]|除|以来|[两三]个(?!.{0,4}[里中])|次に|番目",
)
# The clause denies or supposes something, so its direction is not a finding.
UNREAL = _words(
    r"not|no(?!-)|never|\w+n['’]t|if|would|could|should|needs?|needed|unless|without|whether"
    r"|to reach|offset\w*|despite"
    r"|nicht|kein\w*|wenn|si",
    r"抵消|尽管|没有?|并[不非未]|不是|未|如果|假如|若|需|要想|ない|ません",
)
SUPPOSED = _words(r"if|would|assum\w+|pace|elapsed|pro.?rata", r"如果|假[如设]|时间进度|序时")
# What follows is the other side of a comparison.
AGAINST = _words(
    r"than|vs|versus|against|compared|from|since|after|behind|ahead|beat\w*|trail\w*|followed"
    r"|above|below|short of|exceed\w*|outs\w+|twice|double|times|unlike|except|excluding"
    r"|without|besides|others?|rest|remaining|previous|prior|before|earlier|next|leader|runner"
    r"|between|(?<=% )(?:on|over)|que|frente|desde|als|gegenüber|von|nach",
    r"(?<![占环同])比|较|从|由|[高低多少大小]于|超过|除|其[他余次]|不[如及]|领先|落后"
    r"|上[个一]?[月周季年]|去年|より|から|に対",
)

AGAINST_AFTER = re.compile(r".?(?:より|から|を|[とに]比|相比)")
THAN = _words(
    r"than|above|below|over|under|exceed\w*|short|from|que|als|unter|über",
    r"(?<![占环同])比|较|[高低多少大小]于|超|より",
)
# In "over 500" and "more than half", the word only rounds what follows.
HEDGE = re.compile(
    r"(?:over|under|above|below|exceed\w*|\w+ than|más de|menos de|mehr als|über|unter|超过了?|.于)"
    r"[ *$€£¥]*(?:\d|an? |half|twice|doubl|tripl|two|three|four|five|ten)"
)

# What may stand between two parts of a clause that belong together.
_ABOUT = r"(?:[ *$€£¥了约近达为]|about|around|roughly|just|only|nearly|almost|some|another|un\b)*"
WORD_THEN_AMOUNT = re.compile(
    r"(?:(?: [a-z]+){0,3},? (?:by|um)| of|[花卖用赚等出]|目标|预算|计划|[上去][月周年])?" + _ABOUT
)
AMOUNT_THEN_WORD = re.compile(
    r"[*€ -]*(?:(?!of|[ai]n |on |to |is |was |for |the )[a-z]+ )?|[円件人時間]+"
)
LABEL_THEN_FIGURE = re.compile(
    r"[*`\"”]*(?:(?: [a-z]+)?['’]s?|[的の店部仓])?(?: at| with| is| was| ha[sd]| have)?"
    r"[ *:：|(（=是为有は-]*" + _ABOUT
)
FIGURE_THEN_LABEL = re.compile(
    r"[*€ ]*(?:(?:(?!of|than|from|to )[a-z/]+ ){0,2}(?:in|for|on|at|by|en) (?:the |dr\. )?)?"
    r"\(?[*`\"“]*"
)
PAIRED = re.compile(r"\D{0,8}(?:vs|versus|against|to|gegenüber|frente a|[对/])\W*\d")  # "5 vs 3"
LIST_LINK = re.compile(r"[*`\"”]*(?:,? (?:and|or|y|und|&) |, |[、和与及と/])?(?:the )?[*`\"“]*")
GOES_ON = re.compile(
    rf"[,，、](?: at| with| going)?(?: from)?(?:[有共仅只约占]|平均|高达)*{_ABOUT}"
)
NEW_SUBJECT = _words(
    r"(?:and|but|while|whereas)(?! (?:it|its|has|is|was|\w+ed)\b)|y|und|second|third|another|then"
    r"|who|whose",
    r"[而;；]|第[二三]|が、",
)
NO_SUBJECT = re.compile(
    r"\W*(?:(?:by far|the|our|your|its?|making|which|that|s|is|was|has|also|just|well|slightly"
    r"|far|still)\b\W*)*|\W*(?:[是为也略远还][^比较]{0,10})?"
)
EARLIER = _words(
    r"before|previous|prior|last|earlier|ago", r"上[个一]?[月周季年]|去年|前一|[同环]比"
)
PRONOUN = re.compile(r"\W*(?:(?:it|its|they|their|that|he|she|his|her)\b|它|该|其(?![他余次中]))")
POINTS_BACK = _words(
    r"earlier|previous\w*|before|above|prior|last|than|vs|versus|compar\w+|against|from|overall"
    r"|(?:of|among) (?:the |those |these |all )*\**\d+|while|whereas",
    r"之前|此前|前面|刚才|上[面述一个月周]|去年|[比较从占这]|\d ?/ ?\d|\d[^，。]{0,8}[中里]",
)
OF_SEVERAL = _words(
    r"all|each|every\w*|both|none|no|others?|rest|only|two|three|four|five|six|\d+ (?:of"
    r"|\w+s)|todos|alle",
    r"[都均]|其[他余]|只有|[\d两三四五] ?[个家名位]|すべて",
)
# Between a comparison and its two figures, and between those, as in "is lower (4 vs. 5)".
INTRODUCES = re.compile(
    r"[^\d,，;；:：(（]*(?:[:：(（—]|[,，](?: at| with| \w+ing)?(?:人均|平均|为)?)" + _ABOUT
)
VERSUS = re.compile(
    r"[^\d,，;；]{0,60},? ?(?:\b(?:vs\.?|versus|against|compared (?:with|to))|对比?"
    r"|，[^\d，]{1,8}(?:为|是|只有|仅))" + _ABOUT
)
# Between a comparison and its other side, as in "below the 95% target".
OTHER_SIDE = re.compile(
    r"(?: than| of)? (?:the|our|its|(?:\w+ )?\w+['’]s)[ *$€£¥]+|[^\d，。]{0,6}的\W*"
)
TARGET = re.compile(r"[^\d,，。]{0,12}(?:target|goal|sla\b|budget|quota|benchmark|目标|预算|标准)")
OF_A_LOSS = re.compile(
    r"(?:biggest|largest|smallest) loss|lost the (?:most|least)|亏[得损]?最[多少]"
)
NEGATIVE = _words(r"loss(?:es)?|deficit", r"亏")

# These show what kind of figure stands in the place of the "#".
DIFFERENCE = re.compile(
    rf"(?:\bby|\bum|(?:change|gap|difference|spread|swing|lead) of|差|缺口){_ABOUT}#"
    r"|#\W{0,3}(?:\w+ )?(?:behind|ahead|apart)\b"
)
SHARE = re.compile(r"(?:占[^，。\d]{0,12}|(?:accounts? for|makes? up) \D{0,8})#|#\W{0,3}(?:of|de)")
POINTS = re.compile(r"points?\b|\bp(?:ts?|p)\b|\dpp|puntos|punkte|ポイント|个点|百分点|基点")

# Words in the names of columns.
BASELINE_COLUMN = re.compile(
    r"budget|target|plan|quota|goal|forecast|prev|prior|last|before|(?<![a-z])old|start|baseline"
    r"|_ly$|soll|vorjahr|anterior|presupuesto|预算|目标|计划|[上去][年月周期]|期初|予算"
    r"|目標|前[年月]"
)
CHANGE_COLUMN = re.compile(
    r"(?<!ex)change|growth|delta|diff|yoy|\bmom|wow|variance|增[长幅速]|[同环]比|变[化动]|涨"
)
# A column of differences that are all positive may hold only their sizes, but these do not.
SIGNED_COLUMN = re.compile(r"growth|yoy|\bmom|wow|change|profit|net|增[长幅速]|[同环]比|利润")
PROFIT_COLUMN = re.compile(r"net|profit|income|margin|pnl|earning|result|ebit|利润|盈|損益|利益")
RANK = _words(r"rank\w*|positions?|places?|priority", r"排名|名次|順位")

# Words that announce an operation, which makes that operation a likelier source of a figure.
CUES = {
    "sum": re.compile(
        r"total|together|combin|\bsum|overall|\ball\b|between them|\badd|plus|both|cumul|across"
        r"|account|\btop\b|\bfirst\b|\blast\b|make up|junt|gesamt|zusammen|[共总合计計累加+前]"
    ),
    "rest": re.compile(
        r"\brest|remain|other|\bnot\b|n't|without|exclud|\bleav|übrig|[余剩残未没]|其他"
    ),
    "mean": re.compile(
        r"averag|\bmean|typical|\bavg|\bper\b|\beach\b|apiece|\ba (?:day|week|month|year)"
        r"|medi[ao]\b"
        r"|promedio|schnitt|moyen|[均每÷]"
    ),
    "median": re.compile(r"median|中位|中央値"),
    "ratio": re.compile(
        r"\b1 in |times|ratio|\bper\b|each|every|averag|\ba \w+|veces|mal\b|\bpor\b|\bpro\b"
        r"|[倍比均每/]|たり"
    ),
    "bound": re.compile(
        r"above|over|more than|at least|below|under|less than|or more|or higher|exceed|older"
        r"|younger|between|[<>≥≤]|超过|[高低大小少多]于|以[上下]|不[足到]"
    ),
    "compound": re.compile(r"cagr|compound|annuali[sz]ed|a year|per year|复合|年均|年平均"),
    "through": re.compile(r"\b(?:to|through|between|bis|hasta)\b|[–~～至到]|から|\w-\w"),
    "first": re.compile(r"\bfirst\b|\btop\b|前"),
}
CUE_OF = {"sum": "sum", "mean": "mean", "ratio": "ratio", "complement": "rest"}

# Units of time in seconds, as they follow a figure or stand in a column's name.
_TIME_UNITS = {
    r"ms\b|milli|毫秒": 1e-3,
    r"sec(?:ond)?s?\b|s\b|秒|segund|sekund": 1,
    r"min(?:ut\w+|s)?\b|分钟?": 60,
    r"h(?:ou)?rs?\b|h\b|个?小时|時間|hora|stund": 3600,
    r"days?\b|天|日|días|tage": 86400,
    r"weeks?\b|周|週|semana|woche": 7 * 86400,
    r"months?\b|个月|[かヶカ]月|mes|monat": 30.44 * 86400,
    r"years?\b|年|岁|歳|año|jahr": 365.25 * 86400,
}
_NOT_A_UNIT = ("day", "week", "month", "year", "hour", "million", "millions", "messages")
# For any other unit that follows a figure, the factors from the units that the data may be in.
_FROM_OTHER_UNITS = {
    r"k[mg]\b|kilo|tonne|tons?\b|[mgt]wh?\b|公里|千[米克]|吨": (1e-3,),
    r"gwh": (1e-6,),
    r"[gtp]i?b\b": (1e-3, 2**-10),
    r"个?基点": (100,),
    r"cents?\b|¢|p\b": (100,),
}
# For a rate that the sentence gives, the factors from the rates that the data may hold.
_FROM_OTHER_RATES = {
    r"(?:a|per|each) year|annual|yearly|\barr\b|[每全一]年|年化|年間|al año|pro jahr": (
        12,
        4,
        52,
        365,
    ),
    r"(?:a|per|each) month|monthly|每个?月|月均|al mes|pro monat": (1 / 12, 1 / 3, 30),
    r"(?:a|per|each) week|weekly|每周": (7, 1 / 52),
    r"(?:a|per|each) day|daily|每[天日]|日均|al día|pro tag": (1 / 7, 1 / 30, 1 / 31, 1 / 365),
    r"(?:per|every|pro|cada|/) ?(?:100|hundred)\b(?!,)|每 ?(?:百|100)|百公里": (100,),
    r"(?:per|every|pro|cada|/) ?(?:1,?000|thousand)\b|每 ?(?:千|1,?000)|\bcpm": (1000,),
    r"per 10,000|每万": (1e4,),
    r"per 100,000|每十万": (1e5,),
    r"per million|\bppm": (1e6,),
}


def cues_in(sentence: str) -> set[str]:
    return {name for name, cue in CUES.items() if cue.search(sentence)}


def conversions(after: str, sentence: str) -> Iterator[tuple[float, str]]:
    """What a fact may have been multiplied by, given the words after a figure and its sentence."""
    for unit, factors in _FROM_OTHER_UNITS.items():
        if re.match(rf"[* -]*(?:more |fewer |full )?(?:{unit})", after):
            yield from ((each, "converted unit") for each in factors)
    for rate, factors in _FROM_OTHER_RATES.items():
        if re.search(rate, sentence):
            yield from ((each, "converted rate") for each in factors)


def unit_after(text: str) -> float | None:
    """The seconds in the unit of time that the text after a figure begins with."""
    text = re.sub(r"^[* -]*(?:more |fewer |full )?", "", text)
    return next((each for unit, each in _TIME_UNITS.items() if re.match(unit, text)), None)


def unit_in_name(name: str) -> float | None:
    """The seconds in the unit that a column such as `avg_wait_min` or `days_late` is in."""
    parts = re.findall(r"[a-z]+|毫秒|秒|分钟|小时|時間|天", re.split(r"per_|_by_", name)[0])
    parts = [e for at, e in enumerate(parts) if e not in _NOT_A_UNIT and (at or e != "min")]
    return next(filter(None, map(unit_after, parts)), None)
