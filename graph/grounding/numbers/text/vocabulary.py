"""The words that the check understands. All the patterns are for lower-case text.

A word that is missing here makes the check say less, or ask for a more obvious derivation. A word
need not always be a direction to belong here: `weights` knows how often "lead" or "made" is not.
"""

import re
from collections.abc import Iterator


def _words(latin: str, unspaced: str = "") -> re.Pattern[str]:
    """Whole words in Latin script, or words of a language that is written without spaces."""
    return re.compile(rf"(?<![a-zà-ÿ_])(?:{latin})(?![a-zà-ÿ_])" + f"|{unspaced}" * bool(unspaced))


# A change over time.
ROSE = _words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|jump\w*|gain(?:s|ed)?"
    r"|surg(?:e|ed|es)|soar\w*|spiked|rebound\w*|recovered|expanded|widened|doubled|tripled|added|stretched"
    r"|lengthen\w+|upward|widen(?:s|ing)|expand(?:s|ing)|recover(?:s|ing|y)|rais(?:ed|es|ing)"
    r"|boost\w*|uptick|accelerat\w+|advanced|adds|adding|gaining|spikes?|bounced"
    r"|(?:up)?lift|(?<!-)up"
    r"|subi\w+|creci\w+|aument\w+|(?:ge)?stieg\w*|wuchs\w*|gewachsen|anstieg|zuwachs|hausse",
    r"走高|上行|(?<!负)增长|增加|上升|上涨|提高|提升|回升|攀升|反弹|延长|拉长|扩大|上调|拉高|推高|冲到|"
    r"翻了?一?[倍番]"
    r"|[微大净略]?(?<![负新])[增涨升](?!得|级|值|重|量|速|价)[了至到幅]?"
    r"|増加|上昇|伸び|増え|増(?![減額])",
)
FELL = _words(
    r"fell|(?<!this )(?<!last )(?<!the )fall(?:s|en|ing)?(?! 20\d\d| term| semester| short)"
    r"|drop(?:s|ped|ping)?|declin\w+|decreas\w+"
    r"|shr[au]nk|shrink(?:s|ing)|dip(?:s|ped|ping)?|slid(?:es?)?|slipp\w+|plung\w+|sank|tumbl\w+"
    r"|slump\w*"
    r"|reduc\w+|(?<!the )cut|narrowed|halved|eased|shed|easing|narrow(?:s|ing)|shorten\w+"
    r"|contract(?:ed|ion|ing)|downward|lower(?:ed|s|ing)|retreated|soften\w+|trimm\w+"
    r"|sliding|slips|collaps\w+|erod\w+|fad(?:ed|ing)|cooled|cutting|(?<!-)down"
    r"|baj[óa]|bajaron|cay[óe]\w*|caída|disminu\w+|sanken|gesunken|fiel(?:en)?|rückgang|baisse",
    r"负增长|走低|下行|下降|下滑|下跌|减少|降低|回落|萎缩|缩短|收窄|缩小|下调|拉低|压[低降缩]|腰斩|缩[水减]"
    r"|掉[了到至]|缩[到至]|滑[到至]|[微大净略]?[减跌降](?!得|级|雨|水|本|价)[了至到幅]?|減少"
    r"|低下|下落|減り|減っ|(?<!増)減",
)
# One thing compared with another.
MORE = _words(
    r"more|higher|larger|bigger|greater"
    r"|longer|taller|heavier|pricier|costlier|dearer|busier|above"
    r"|(?<!per )(?<!an )over(?! (?:time|the (?:last|past|next|same|first)"
    r"|(?:\w+ ){1,3}(?:day|week|month|quarter"
    r"|year|period)))"
    r"|wider|warmer|hotter|older|deeper|extra|additional|premium|twice|double|triple|too high"
    r"|over(?:run|ran|shot|paid|estimat\w+)|outs(?:old|ells?|pent)|outnumber\w*|outweigh\w*"
    r"|surpass\w+|outpac\w+|overt[oa]\w+|fuller|steeper"
    r"|exceed\w*|overspen\w+|más|mayor|por encima|mehr|höher|größer|länger"
    r"|teurer|über",
    r"[高多大长]于|[高多超]出|超[过支额了产标]|反超"
    r"|[更偏略较还][多高大长贵](?![点峰位])"
    r"|(?<![最很许差不提增时成延拉扩走十百千万年天个倍成半\d])[多高大长贵]"
    r"(?=[花卖用赚等收付发做出来耗占]?了?[约近 *]*\d|[了一两得]|[，。；：])|变[多大长高]",
)
LESS = _words(
    r"less|fewer|lower|smaller|shorter|lighter|cheaper|quieter|below|under"
    r"|narrower|colder|cooler|younger|discount|too low|under(?:shot|paid|estimat\w+)"
    r"|sav(?:ed|es|ings?)|thinner|emptier|short|shortfall|underspen\w+|menos|menor|por debajo"
    r"|weniger|niedriger|kleiner|kürzer|günstiger|unter",
    r"[低少小短]于|低出|省[了下]|变[少小短低]|节[省约余]|结余|欠产|还差|不如|不及(?!格|时)"
    r"|[更偏略较还][少低小短](?![点谷位])|(?<!最)便宜"
    r"|(?<![最很至多减降不缩走])[少低小短](?=[花卖用赚等收付发做出来耗占]?了?[约近 *]*\d"
    r"|[了一两得]|[，。；：])",
)
# These say which way a duration goes, but not which way a speed or a rate does.
SLOWER = _words(r"slower|slow(?:s|ed|ing)(?: down)?|late|later", r"(?<!最)慢|放缓|推迟|延迟")
FASTER = _words(
    r"faster|quicker|(?:sped|speed\w*) up|early|sooner",
    r"(?<!最)快(?=了|[约近 *]*\d|[，。])|快于|[加更变]快|提前",
)
EARNED = _words(
    r"earn(?:ed|s)|made(?! up| \d+ [a-z]+s)|profit(?:able)?|surplus|inflows?|positive|ganó",
    r"扭亏(?:为盈)?|盈[利余]|赚|净流入|净收益|转正|为正|黒字",
)
LOST = _words(
    r"lost|los(?:es?|ing|s|ses)|in the red|deficit|outflows?|negative|perdió|verlust",
    r"(?<!扭)亏损?|损失|净流[出失]|转负|为负|赤字",
)

HIGHEST = _words(
    r"highest|largest|biggest|greatest|longest|tallest|heaviest|busiest|priciest|costliest"
    r"|maximum|high point|f[ua]rthest|richest"
    r"|most(?! of(?!ten))|peak(?:s|ed|ing)?|top(?![ -]\w*\d)|tops|topped(?= the [a-z])"
    r"|lead(?:s|er|ing)?|led(?! to)"
    r"|widest|deepest|steepest|sharpest|warmest|hottest|wettest|fullest|dearest|oldest"
    r"|(?:a|record|year|month|time)[ -]high|(?:rank(?:s|ed)|comes?|came) first"
    r"|höchste\w*|größte\w*|meisten|más alt[oa]",
    r"最[高多大长贵忙热重满远深厚老]|最(?:明显|常见|繁忙|年长|活跃|集中)"
    r"|峰值|(?<![小早晚])[高顶]峰|高点|见顶|居首|之首|领跑|冠军"
    r"|第一(?![季个批次年天周期])|最も[高多大長]|最長",
)
LOWEST = _words(
    r"lowest|smallest|shortest|lightest|quietest|cheapest|fewest|bottom(?:s|ed)?"
    r"|(?<!at )least|narrowest|thinnest|mildest|gentlest|coldest|coolest|driest|emptiest|youngest"
    r"|(?:a|record|year|month|time)[ -]low|(?:rank(?:s|ed)|comes?|came|is|was) last"
    r"|minimum|low point|rarest|closest|nearest|leanest"
    r"|trough|niedrigste\w*|kleinste\w*|wenigsten|más baj[oa]",
    r"最[低少小短冷轻省闲浅薄空淡]|最(?:便宜|年轻|清淡)|低[谷点]|[见触]底|谷底|最も[低少小短安]",
)
SLOWEST, FASTEST = _words(r"slowest", r"最[慢久]"), _words(r"fastest|quickest", r"最快")

# These go by what is measured: "better" is more revenue, but less churn.
BETTER = _words(
    r"better|stronger|improv\w+|ahead|beat(?:s|ing)?|outperform\w+|strengthen\w+|healthier"
    r"|met|meets?|clear(?:ed|s)|favou?rable",
    r"领先|[优好]于|更好|进步|改善|好转|跑赢|(?<![未不没有])达标(?!率)",
)
WORSE = _words(
    r"worse(?:n\w+)?|weaker|deteriorat\w+|behind|trail(?:s|ed|ing)?|lag(?:s|g\w+)|underperform\w+"
    r"|weaken\w+|miss(?:ed|es)?|unfavou?rable",
    r"落后|[更变]差|退步|恶化|差于|跑输|[未不没]有?达标",
)
BEST = _words(r"best|strongest|healthiest|safest|cleanest|easiest", r"最[好佳优强稳]|最划算")
WORST = _words(
    r"worst|weakest|poorest|riskiest|dirtiest|hardest", r"最[差弱糟难]|最严重|垫底|末位|排在?最后"
)
LATEST = _words(r"newest|latest", r"最[晚新]")
EARLIEST = _words(r"earliest|soonest", r"最早")

# A smaller number may have more of a quality: "the most accurate" has the fewest errors.
QUALITY = re.compile(
    r"(?:more|less|most|least) (?!expensive|frequent|recent)\w+(?:ent|ant|able|ive|al|ly|ate|ful"
    r"|ous)\b|old|young"
)
LOSS = _words(r"loss(?:es)?|lost|deficit|outflows?", r"亏|赤字|净流出")
OF_A_FALL = _words(r"drains?|drags?|hit|burn|heav\w+|shortfall", r"降|跌|缺口")
OF_A_CHANGE = _words(
    r"pace|change|gap|swing|leak|step|move|progress", r"增[速幅]|[涨降跌]幅|进步|变化|流失"
)
# The last word of these is no direction.
PHRASAL = _words(
    r"(?:mak\w+|made|sign\w*|tak\w+|took|add\w*|came|end\w*|g[ai]v\w+|show\w*|turn\w*|set"
    r"|h[eo]ld\w*"
    r"|catch\w*|caught|keep\w*|kept|ti\w+|us\w+|pil\w+|follow\w*|step|wrap\w*|round\w*) up"
    r"|(?:br\w+k\w*|com\w+|shut|turn\w*|wr\w+|round\w*) down"
    r"|(?:is|are|just|shown|listed|table) (?:below|above)(?=[.,])"
    r"|or (?:more|less|fewer|better|worse|above|below|higher|lower)"
)

# Each kind has its words for more and for less.
DIRECTIONS = {
    "change": (ROSE, FELL),
    "size": (MORE, LESS),
    "speed": (SLOWER, FASTER),
    "profit": (EARNED, LOST),
    "merit": (BETTER, WORSE),
}
EXTREMES = {
    "size": (HIGHEST, LOWEST),
    "speed": (SLOWEST, FASTEST),
    "merit": (BEST, WORST),
    "date": (LATEST, EARLIEST),
}
OPPOSITES = {
    "change": ("a fall", "a rise"),
    "sign": ("a minus", "a plus"),
    "size": ("less", "more"),
    "speed": ("the opposite",) * 2,
    "profit": ("a loss", "a profit"),
    "merit": ("the opposite",) * 2,
}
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
    r"not|no(?!-)|nothing|nobody|none|never|\w+n['’]t|if|would|could|should|unless"
    r"|whether|to reach|nicht|kein\w*|wenn|si",
    r"没有|没$|并[不非未]|不是|[不未]$|未能|如果|假如|若|需|要想",
)
DENIED_AFTER = re.compile(r"ない|ません")
SUPPOSED = _words(r"if|would|assum\w+|pace|elapsed|pro.?rata", r"如果|假[如设]|时间进度|序时")
POINTS_BACK = _words(
    r"earlier|previous\w*|before|above|prior|last|than|vs|versus|compar\w+|against|from|overall"
    r"|(?:of|among) (?:the |those |these |all )*\**\d+|while|whereas",
    r"之前|此前|前面|刚才|上[面述一个月周]|去年|[比较从占这]|\d ?/ ?\d|\d[^，。]{0,8}[中里]",
)
OF_SEVERAL = _words(
    r"all|most|through|each|every\w*|both|none|no|others?|rest"
    r"|only|two|three|four|five|six|\d+ (?:of"
    r"|\w+s)|todos|alle",
    r"[都均]|多数|其[他余]|只有|[\d两三四五] ?[个家名位]|すべて",
)
FUNCTION_WORD = re.compile(
    r"\W|from|to|than|at|in|on|of|by|for|with|against|versus|vs|and|but|while|since|after|before"
    r"|is|was|are|were|has|had|have|it|its|that|which|they|their|as|compared|followed|so|s"
    r"|[比从由到至为是的和与对较于了其达在而但占则及中]"
)
OTHER_LANGUAGE = _words(
    r"[ei]l|l[aeo]s?|d[eiou]|de[lnrs]|das?|die|und|mit|[ce]on|con|com|avec|het|een|met|ile|och|na",
    r"[ぁ-ヿ가-힣а-я]",
)
POINTS = re.compile(r"points?\b|\bp(?:ts?|p)\b|\dpp|puntos|punkte|ポイント|个点|百分点|基点")

# Words in the names of columns.
BASELINE_COLUMN = re.compile(
    r"budget|target|plan|quota|goal|forecast|prev|prior|last|before|(?<![a-z])old|start|baseline"
    r"|_ly$|soll|vorjahr|anterior|presupuesto|预算|目标|计划|[上去][年月周期]|期初|予算"
    r"|目標|前[年月]"
)
BASELINE_LABEL = re.compile(
    r"control|holdout|before|\bpre\b|\bold|legacy|prior|prev|last|baseline|manual|^(?:a|f|no|none)$"
    r"|对照|[旧原非未无]|前$|[上去][年月周期]|人工"
)
CHANGE_COLUMN = re.compile(
    r"(?<!ex)change|growth|delta|diff|yoy|\bmom|wow|variance|增[长幅速]|[同环]比|变[化动]|涨"
)
# A column of differences that are all positive may hold only their sizes, but these do not.
SIGNED_COLUMN = re.compile(r"growth|yoy|\bmom|wow|change|profit|net|增[长幅速]|[同环]比|利润")
RANK = _words(r"rank\w*|pos(?:itions?)?|places|priority", r"排名|名次|順位")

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
    r"k[mg]\b|kilo|tonne|tons?\b|[mgt]wh?\b|公[里斤]|千[米克]|吨": (1e-3,),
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
    r"per million|\bppm|每百万": (1e6,),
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
