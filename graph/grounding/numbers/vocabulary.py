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


# A change over time.
ROSE = _words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|jump\w*|gain(?:s|ed)?"
    r"|surg(?:e|ed|es)|soar\w*|spiked|rebound\w*|recovered|expanded|widened|doubled|tripled"
    r"|(?<!make )(?<!makes )(?<!made )(?<!making )(?<!signed )(?<!take )(?<!takes )(?<!took )"
    r"(?<!add )(?<!adds )(?<!came )(?<!ended )(?<!-)up(?! to\b)"
    r"|subi\w+|creci\w+|aument\w+|(?:ge)?stieg\w*|wuchs\w*|gewachsen|anstieg|zuwachs|hausse",
    r"增长|增加|上升|上涨|提高|提升|回升|攀升|反弹|[增涨升][了至到幅]|微[增涨]|大[增涨]"
    r"|増加|上昇|伸び|増え|増(?![減額])",
)
FELL = _words(
    r"fell|fall(?:s|en|ing)?(?! (?:in|into|under|within|on|short))|drop\w*|declin\w+|decreas\w+"
    r"|shr[aiu]nk\w*|dip(?:s|ped|ping)?|slid(?:es?)?|slipp\w+|plung\w+|sank|tumbl\w+|slump\w*"
    r"|reduc\w+|narrowed|halved|eased|(?<!break )(?<!breaks )(?<!broken )(?<!-)down"
    r"|baj[óa]|bajaron|cay[óe]\w*|caída|disminu\w+|sanken|gesunken|fiel(?:en)?|rückgang|baisse",
    r"下降|下滑|下跌|减少|降低|回落|萎缩|缩短|[减跌降][了至到幅]|微[降跌]|大[降跌]|減少"
    r"|低下|下落|減り|減っ|(?<!増)減",
)
# One thing compared with another.
MORE = _words(
    r"more|higher|larger|bigger|greater|longer|taller|heavier|pricier|costlier|dearer|busier|above"
    r"|over|exceed\w*|overspen\w+|surplus|más|mayor|por encima|mehr|höher|größer|länger"
    r"|teurer|über",
    r"[高多大长]于|[高多超]出|超[过支额了]"
    r"|(?<![最很许差不提])[多高大长贵](?=[花卖用赚等]?了?[约近 *]*\d|[了一两得]|[，。])",
)
LESS = _words(
    r"less|fewer|lower|smaller|shorter|lighter|cheaper|quieter|below|under|short|shortfall"
    r"|underspen\w+|menos|menor|por debajo|weniger|niedriger|kleiner|kürzer|günstiger|unter",
    r"[低少小短]于|节[省约]|结余|(?<![最很至多减降不缩])(?:[少低小短]"
    r"|便宜)(?=[花卖用赚等]?了?[约近 *]*\d|[了一两得]|[，。])",
)
# After "more" or "less", these describe a quality that a smaller number may have more of.
QUALITY = re.compile(r" (?:\w+(?:ent|able|ive|ical|ly|ate)|stable|recent)\b(?<!expensive)")
EARNED = _words(r"earn\w*|made|profit of|gained|ganó", r"盈利|赚|黒字")
LOST = _words(r"lost|los(?:es|ing|s|ses)|deficit|perdió|verlust", r"亏|赤字")

HIGHEST = _words(
    r"highest|largest|biggest|greatest|longest|tallest|heaviest|busiest|priciest|costliest"
    r"|(?<=the )most|most(?= expensive| popular| common)|peak(?:s|ed)?|top(?![ -]\w*\d)|tops|leads"
    r"|höchste\w*|größte\w*|meisten|más alt[oa]",
    r"最[高多大长贵忙]|峰值|居首|最も[高多大長]|最長",
)
LOWEST = _words(
    r"lowest|smallest|shortest|lightest|quietest|cheapest|fewest|(?<!at )least|bottom(?:s|ed)?"
    r"|trough|niedrigste\w*|kleinste\w*|wenigsten|más baj[oa]",
    r"最[低少小短]|最便宜|垫底|低谷|最も[低少小短安]",
)
# These describe the figure that they stand next to, whatever it measures.
OF_ITS_FIGURE = _words(r"highest|lowest|most|fewest|least|peak\w*|top|bottom", r"最[高低多少]")
# An extreme among only some of the rows, or a place next to the extreme.
QUALIFIED = _words(
    r"second|third|fourth|next|among|one of|two|three|four|five|since|until|other|remaining|rest"
    r"|after|behind|except|excluding|apart|aside|outside|both|near|nearly|almost|then|of the \w+s"
    r"|zweit\w+|segund[oa]",
    r"第[二三四]|其次|之一|其[他余中]|除|以来|[两三]个(?!.{0,4}[里中])|次に|番目",
)
# The clause denies or supposes something, so its direction is not a finding.
UNREAL = _words(
    r"not|no|never|\w+n['’]t|if|would|could|should|needs?|needed|unless|without|whether"
    r"|to reach|offset\w*|despite"
    r"|nicht|kein\w*|wenn|si",
    r"抵消|尽管|没有?|并[不非未]|不是|未|如果|假如|若|需|要想|ない|ません",
)
# What follows is the other side of a comparison.
AGAINST = _words(
    r"than|vs|versus|against|compared|from|since|after|behind|ahead|beat\w*|trail\w*|followed"
    r"|above|below|short of|exceed\w*|outs\w+|twice|double|times|unlike|except|excluding"
    r"|without|besides|others?|rest|remaining|previous|prior|before|earlier|next|leader|runner"
    r"|que|frente|desde|als|gegenüber|von|nach",
    r"(?<![占环同])比|较|从|由|[高低多少大小]于|超过|除|其[他余次]|不[如及]|领先|落后"
    r"|上[个一]?[月周季年]|去年|より|から|に対",
)

# What follows has a subject of its own, or goes on with the same one.
CONTRAST = _words(r"and|but|while|whereas|y|und|second|third|another", r"[而但;；]|第[二三]")
SAME_SUBJECT = re.compile(
    r"\W*(?:(?:by far|the|our|your|its?|making|which|that|s|is|was|has|also|about|roughly|around"
    r"|nearly|almost|just|well|slightly|or|an?|some)\b\W*)*|\W*[是为也略约远还][^比较]{0,10}"
)
EARLIER = _words(
    r"before|previous|prior|last|earlier|ago", r"上[个一]?[月周季年]|去年|前一|[同环]比"
)
PRONOUN = re.compile(r"\W*(?:(?:it|its|they|their)\b|它|该|其(?![他余次中]))")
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
# In "300 of the drop", the figure is a part of the change and may run against it.
OF_THE_WHOLE = _words(r"of the|with|to the", r"[中里]|贡献")

# These stand right before or after a figure, and show that it is a difference or a share.
DIFFERENCE_BEFORE = re.compile(
    rf"(?:{ROSE.pattern}|{FELL.pattern}|\bby|\bum|(?:change|gap|lift|difference|spread) of"
    r"|[多少高低差]出?)"
    r"了?(?: (?:about|around|roughly|just|only|nearly|un))?[ 约近*$€£¥]*$|[(（ ][+-][$€£¥]?$"
)
DIFFERENCE_AFTER = re.compile(
    r"\W{0,3}(?:more|less|fewer|(?:high|low|larg|small|long|short|cheap)er|above|below|behind|ahead"
    r"|apart|increase|drop|gain|más|menos|mehr|weniger)\b|\w{0,2}[増減]"
)
SHARE = re.compile(r"%\W{0,3}(?:of|de[ l]|der|des)|占[^，。\d]{0,12}[\d.]+%")

# Words in the names of columns.
BASELINE_COLUMN = re.compile(
    r"budget|target|plan|quota|goal|forecast|prev|prior|last|before|(?<![a-z])old|start|baseline"
    r"|_ly$|soll|vorjahr|anterior|presupuesto|预算|目标|计划|[上去][年月周期]|期初|予算"
    r"|目標|前[年月]"
)
CHANGE_COLUMN = re.compile(
    r"(?<!ex)change|growth|delta|diff|yoy|\bmom|wow|variance|增[长幅速]|[同环]比|变[化动]|涨"
)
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
    "gap": re.compile(
        "|".join(each.pattern for each in (ROSE, FELL, MORE, LESS, LOST))
        + r"|\b(?:than|by|ahead|behind|apart|gap|lead|trail|differ|chang|spread|range|span"
        r"|margin|vs"
        r"|beat|point|pp|yoy|mom|net|profit|left|leav|remain|sav|later|earlier|extra|improv|swing"
        r"|miss|cut|off|unterschied|abstand|diferencia)|[多少高低增减涨跌降升差超比剩余利净]"
        r"|领先|落后|より|[上下]回|[+(-]\d"
    ),
    "ratio": re.compile(
        r"times|ratio|\bper\b|each|every|averag|\ba \w+|veces|mal\b|\bpor\b|\bpro\b"
        r"|[倍比均每/]|たり"
    ),
    "bound": re.compile(
        r"above|over|more than|at least|below|under|less than|or more|or higher|exceed|older"
        r"|younger|between|[<>≥≤]|超过|[高低大小少多]于|以[上下]|不[足到]"
    ),
    "compound": re.compile(r"cagr|compound|annuali[sz]ed|a year|per year|复合|年均|年平均"),
    "time": re.compile(
        r"day|week|month|year|hour|min|\bage|old|día|año|mes|tag|jahr|monat|[天日周月年岁歳时時分]"
    ),
    "through": re.compile(r"\b(?:to|through|between|bis|hasta)\b|[–~～至到]|から|\w-\w"),
    "first": re.compile(r"\bfirst\b|\btop\b|前"),
    "points": re.compile(r"points?\b|p(?:ts?|p)\b|puntos|punkte|ポイント|个点|百分点"),
}

# For the unit that follows a figure, the factors from the units that the data may be in.
_FROM_OTHER_UNITS = {
    r"sec|s\b|秒|segund|sekund": (86400, 60, 1e-3),
    r"min|分": (1440, 60, 1 / 60),
    r"h(?:ou)?rs?\b|hour|h\b|个?小时|時間|hora|stund": (24, 1 / 60, 1 / 3600),
    r"days?\b|天|日|días|tage": (1 / 24, 7),
    r"week|周|週|semana|woche": (1 / 7,),
    r"month|个月|[かヶカ]月|mes|monat": (1 / 30.44, 12),
    r"year|年|岁|歳|año|jahr": (1 / 365.25, 1 / 12),
    r"k[mg]\b|kilo|tonne|tons?\b|[mgt]wh?\b|公里|千[米克]|吨": (1e-3,),
    r"gwh": (1e-6,),
    r"[gtp]i?b\b": (1e-3, 2**-10),
    r"cents?\b|¢|p\b": (100,),
}
FROM_DAYS = {1, 86400, 1440, 24, 1 / 7, 1 / 30.44, 1 / 365.25}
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


def conversions(after: str, sentence: str) -> Iterator[float]:
    """What a fact may have been multiplied by, given the words after a figure and its sentence."""
    for unit, factors in _FROM_OTHER_UNITS.items():
        if re.match(rf"[* -]*(?:more |fewer |full )?(?:{unit})", after):
            yield from factors
    for rate, factors in _FROM_OTHER_RATES.items():
        if re.search(rate, sentence):
            yield from factors
