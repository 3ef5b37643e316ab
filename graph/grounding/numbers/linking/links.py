"""Describes how two parts of an answer stand to each other, such as a label and a figure.

No rule says that "West's 31" gives 31 to West, or that what follows "than" is the other side of a
comparison. This module lists what can be seen (order, distance and the words between), and
`weights` has what each such trait was worth in right answers.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from graph.grounding.numbers.linking.reading import Reading
from graph.grounding.numbers.text.dates import MONTH_NAME
from graph.grounding.numbers.text.prose import Located
from graph.grounding.numbers.text.vocabulary import FUNCTION_WORD
from graph.grounding.numbers.weights import Traits

_TOKEN = re.compile(r"[a-zà-ÿ]+|[^\s*_`\"“”$€£¥]")
_NUMBER = re.compile(rf"\d(?:[\d,.]*\d)?(?:[kmb]\b| ?[万亿])?|\b{MONTH_NAME.lower()}")
_LIST_LINK = re.compile(
    r"[^,，;；。\d]{0,10}?(?:,? (?:and|or|y|und|&) |, |[、和与及と/])\W*(?:the )?"
)
_MOST_WORDS_BETWEEN = 9


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[str, ...]:
    """The words, Chinese characters and marks of a lower-case text. A number or month is "#"."""
    return tuple(_TOKEN.findall(_NUMBER.sub("#", text).replace("，", ",").replace("（", "(")))


@lru_cache(maxsize=4096)
def outline(text: str) -> tuple[str, ...]:
    """A text's small words and marks, with "~" for each run of others: "~ from # to #"."""
    kept = (each if FUNCTION_WORD.fullmatch(each) else "~" for each in tokens(text))
    return tuple(each for each, _ in groupby(kept))


def around(reading: Reading, part: Located) -> list[str]:
    """The tokens right before and after a part, within its sentence."""
    sentence = reading.sentence(part)
    lead = reading.masked[max(sentence.start, part.start - 30) : part.start]
    tail = reading.masked[part.end : min(sentence.end, part.end + 30)]
    before, after = ("^", "^", *tokens(lead)), (*tokens(tail), "$", "$")
    return [
        *(f"{before[-1]} _", f"{before[-2]} {before[-1]} _", f"{before[-2]} * _"),
        *(f"_ {after[0]}", f"_ {after[0]} {after[1]}", f"_ * {after[1]}"),
        f"outline: {' '.join(outline(lead)[-3:])} _",
        f"outline: _ {' '.join(outline(tail)[:3])}",
    ]


def clause_words(reading: Reading, part: Located) -> list[str]:
    """The tokens of a part's clause, without the part."""
    clause = reading.clause(part)
    sides = reading.masked[clause.start : part.start], reading.masked[part.end : clause.end]
    return [*dict.fromkeys((*tokens(sides[0])[-8:], *tokens(sides[1])[:6]))]


def link(reading: Reading, anchor: Located, part: Located, peers: Sequence[Located]) -> Traits:
    """Where `part` stands, and the words that go with that. `peers` are the parts of its kind."""
    if part.start < 0:
        return ["in the question", f"in the question, of {min(len(peers), 3)}"]
    is_before = part.start < anchor.start
    first, second = (part, anchor) if is_before else (anchor, part)
    side = "before" if is_before else "after"
    sentences, clauses = reading.breaks_between(first, second)
    rivals = min(2, sum(first.end <= each.start < second.start for each in peers))
    if sentences > is_before:
        return [f"{side}, far", f"{side}, far, {rivals} rivals between"]
    scope = ("in the clause", "a clause away", "clauses away")[min(clauses, 2)]
    place = f"{side}, {'a sentence away' if sentences else scope}"
    figures = min(2, sum(first.end <= each.start < second.start for each in reading.written))
    between = tokens(reading.between(first, second))
    sentence = reading.sentence(part)
    is_topic = not any(sentence.start <= each.start < part.start for each in peers)
    traits = [
        place,
        f"{place}, {rivals} rivals between",
        f"{place}, {figures} figures between",
        f"{place}, {rivals} rivals and {figures} figures between",
        f"{place}, about {2 ** min(len(between).bit_length(), 5) // 2} tokens between",
        f"{place}, first in its sentence: {is_topic}",
        *_in_lists(reading, anchor, part, peers),
    ]
    said = [f"{side}: {each}" for each in around(reading, part)[:4]]
    said += (f"{side}, anchor: {each}" for each in around(reading, anchor)[:6:3] if not clauses)
    if sentences:
        opening = reading.masked[reading.sentence(anchor).start : anchor.start]
        said.append(f"the sentence opens with: {' '.join(tokens(opening)[:1])}")
        return [*traits, *said, f"the sentence so far: {' '.join(outline(opening)[:4])}"]
    frame = outline(reading.between(first, second))
    said += (f"{side}, begins: {' '.join(frame[:3])}", f"{side}, ends: {' '.join(frame[-3:])}")
    said += [f"{side}, outline: {' '.join(frame)}"] * (len(frame) < 7)
    if len(between) <= 2:
        said.append(f"{side}, joined by: {' '.join(between)}")
    if len(between) <= _MOST_WORDS_BETWEEN:
        said += (f"{side}, between: {each}" for each in dict.fromkeys(between))
    return traits + said


def _in_lists(reading: Reading, anchor: Located, part: Located, peers: Sequence[Located]) -> Traits:
    """Tells apart the figures in "East and West had 48 and 31"."""
    before, after = _place_in_list(reading, part, peers)
    if not (before or after):
        return []
    own = _place_in_list(reading, anchor, reading.written)
    if sum(own) != before + after:
        return [f"in a list, first: {not before}"]
    return [f"in a list, at the anchor's place: {own[0] == before}"]


def _place_in_list(reading: Reading, part: Located, peers: Sequence[Located]) -> tuple[int, int]:
    """How many of its peers are listed before a part, and how many after it."""
    counts = []
    earlier = [each for each in reversed(peers) if 0 <= each.end <= part.start]
    for others in (earlier, [each for each in peers if each.start >= part.end]):
        run = [part]
        for each in others:
            if not _LIST_LINK.fullmatch(reading.between(run[-1], each)):
                break
            run.append(each)
        counts.append(len(run) - 1)
    return counts[0], counts[1]
