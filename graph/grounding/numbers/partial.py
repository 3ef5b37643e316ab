"""Counts of part of a result, which must not pass for counts of the whole.

A result may be cut off at the limit on rows or bytes, or by its own LIMIT, and the model is shown
only its first rows. The number of rows in such a part is true of the part alone.
"""

import re

from graph.grounding.numbers import prose
from graph.grounding.numbers.figures import Figure

# How the SQL tool tells the model of such a part. It is read where the rows are not at hand.
_NOTE = re.compile(
    r"(?:Showing the first (?P<shown>\d+) of|The query returned) "
    r"(?:more than (?P<fetched>[\d,]+) rows?)?"
)
_PART_BEFORE = re.compile(
    r"(?:\b(?:first|top|last|latest|than|over|above|exceed\w*|at least|up to|beyond|these|those"
    r"|(?:cut|capp?|truncat|stopp?|limit)\w*(?: off| short)? (?:at|to|of|after|is)"
    r"|show\w*|list\w*|display\w*|fetch\w*|here are|sample of)(?: only| the| just)*"
    r"|[前这>≥]|超[过出]了?|至少|不少于|[多大]于|上限[为是]?"
    r"|(?:显示|列出|展示|截取|读取|获取)了?)[ *_]*$",
    re.IGNORECASE,
)
_PART_AFTER = re.compile(
    r"[*_]*(?:\+|(?: \w+){0,2} or more|[ -]rows? (?:limit|cap)"
    r"|(?: \w+){0,3} (?:shown|listed|fetched)| ?[多余]| ?\w{0,3}(?:以上|上限))",
    re.IGNORECASE,
)
_WHOLE = re.compile(
    r"in total|in all\b|altogether|a total of|total (?:number|count)|总共|一共|共有|共计|总数",
    re.IGNORECASE,
)
_RESULT_ROWS = re.compile(
    r"[*_]* ?(?:(?:matching )?(?:rows|results|records|entries)\b|[条个行](?:记录|结果|数据))"
)


def split_notes(text: str) -> tuple[str, set[int]]:
    """The text without the SQL tool's counts of part of a result, and those counts."""
    counts = {
        int(count.replace(",", ""))
        for note in _NOTE.finditer(text)
        for count in note.groups()
        if count
    }
    return _NOTE.sub("", text), counts


def is_said_of_a_part(text: str, figure: Figure) -> bool:
    """As in "the first 30", "more than 10,000" and "cut off at 10,000 rows"."""
    before = text[max(0, figure.start - 40) : figure.start]
    return bool(_PART_BEFORE.search(before) or _PART_AFTER.match(text, figure.end))


def is_said_of_the_whole(text: str, figure: Figure) -> bool:
    """As in "100 customers in total". "100 rows in total" speaks of the result itself."""
    if _RESULT_ROWS.match(text, figure.end):
        return False
    sentence = text[slice(*prose.sentence(text, figure))]
    return prose.is_counted(text, figure) and bool(_WHOLE.search(sentence))
