"""Works out which retrieved passages an answer rests on, when it does not say exactly."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.context.history import Entry
from graph.context.question_matching import numbers_of, words_of

_MOST_SOURCES = 3
# So many shared words show that a passage was used. One number of two or more digits does too.
_ENOUGH_WORDS = 3
_COMMON = frozenset(
    words_of("i you your it its s t that this they be been has have can will not no at as from if")
)
_FOUND_NOTHING = re.compile(
    r"(?:n['’]t|not|unable to)(?: able to)? (?:\w+ )?(?:find|found|locate|know|say|mention|specify)"
    r"|(?:documents?|passages?|handbook|results?|files?|pages?) do(?:es)?(?:n['’]t| not)"
    r"|\b(?:no|n['’]t have(?: any)?) (?:relevant|mention|information|results?|documents?)"
    r"|\bnothing (?:relevant|in|about|on|was)\b|\bfound no"
    r"|(?:没有?|未能?|无法)(?:找到|查到|搜到|检索到|提到|提及|说明|涉及|相关|关于)|[找查搜]不到",
    re.IGNORECASE,
)


class RetrievedPassage(NamedTuple):
    """A passage of a document or a web page that a search gave the model."""

    source: str  # a link, or a file and its place
    text: str
    fresh: bool  # this turn retrieved it


def passages_in(entry: Entry, fresh: bool) -> Iterator[RetrievedPassage]:
    """A document's text is on the line after its citation; a page's is on its link's line."""
    if not (entry.evidence and entry.evidence.quoted):
        return
    lines = entry.text.split("\n")
    for source in entry.evidence.sources:
        own = [
            line
            for before, line in zip(["", *lines], lines, strict=False)
            if before == f"[{source}]" or f'"link": "{source}"' in line
        ]
        yield RetrievedPassage(source, " ".join(own).replace("\\n", " "), fresh)


def rested_on(
    text: str, passages: Sequence[RetrievedPassage], question: str, rows: str
) -> list[str]:
    """The passages that share the most with `text`. `rows` is what else this turn found."""
    if not passages:
        return []
    said = _terms(text) - _terms(rows)
    left, chosen = said - _terms(question), list[str]()
    terms = {each.source: _terms(each.text) for each in passages}
    fresh = [each.source for each in passages if each.fresh]
    if fresh and not _FOUND_NOTHING.search(text):
        # If no words are shared, as across languages, this picks the search's first result.
        best = max(fresh, key=lambda name: (_weight(terms[name] & left), len(terms[name] & said)))
        if terms[best] & said or not rows:
            chosen.append(best)
            left -= terms.pop(best)
    while terms and len(chosen) < _MOST_SOURCES:
        best = max(terms, key=lambda name: _weight(terms[name] & left))
        if _weight(terms[best] & left) < _ENOUGH_WORDS + bool(chosen or rows or fresh):
            break
        chosen.append(best)
        left -= terms.pop(best)
    return chosen


def _terms(text: str) -> set[str]:
    return {word for word in words_of(text) if not word[0].isdigit()} - _COMMON | numbers_of(text)


def _weight(terms: set[str]) -> int:
    return sum(
        (_ENOUGH_WORDS if len(term) > 1 else 2) if term[0].isdigit() else 1 for term in terms
    )
