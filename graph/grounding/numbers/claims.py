"""What a small number is said of. A 4 is somewhere in most threads, so it must be in its place."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph.grounding.numbers import prose
from graph.grounding.numbers.evidence import NumberEvidence
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.tables import IndexedResult

_POINTS_BACK = re.compile(
    r"earlier|previous|before|above|prior|\blast\b|than|\bvs|versus|compar|against|from|overall"
    r"|(?:of|among) (?:the |those |these |all )*\**\d|\d ?/ ?\d|while|whereas"
    r"|之前|此前|前面|刚才|上[面述一个月周]|去年|[比较从占这]|\d[^，。]{0,8}[中里]"
)
_A_FIGURE = re.compile(r"(?<![a-z\d_.-])\d[\d,.]*(?![\d-])")


class Claim(NamedTuple):
    tables: Sequence[IndexedResult]  # the results that it can come from
    rows: Mapping[IndexedResult, set[int]]  # and the rows, where that is known
    of_a_row: bool = False  # "East: 4."
    of_all_rows: bool = False  # "There are 4 rows."


def claim_of(
    figure: Figure, text: str, tables: Sequence[IndexedResult], evidence: NumberEvidence
) -> Claim:
    sentence = text[slice(*prose.sentence(text, figure))].lower()
    subject = prose.subject(text, figure)
    sums_up = prose.sums_up(text, figure)
    rows: dict[IndexedResult, set[int]] = {}
    kept: list[IndexedResult] = []
    of_a_row = about_fresh_rows = False
    for table in tables:
        named = table.rows_named(sentence)
        if table in evidence.earlier:
            linked = named or any(topic in sentence for topic in table.topics)
            # What this turn's own query is about as well does not point at an earlier one.
            about_fresh = about_fresh_rows or (not named and _same_topics(table, kept, sentence))
            if not (_POINTS_BACK.search(sentence) or (linked and not about_fresh)):
                continue
        elif named and table.measures:
            about_fresh_rows = True
        kept.append(table)
        if table.size < 2:
            continue
        if sums_up:
            rows[table] = named if named or len(set(table.shown)) > 1 else {0}
        elif named and table.measures and (meant := table.rows_named(_last_words(subject, table))):
            rows[table] = named
            of_a_row |= len(meant) == 1 and prose.ends_clause(text, figure)
    return Claim(kept, rows, of_a_row, sums_up)


def _same_topics(table: IndexedResult, newer: Sequence[IndexedResult], sentence: str) -> bool:
    topics = {topic for topic in table.topics if topic in sentence}
    return any(topics <= each.topics for each in newer)


def _last_words(subject: str, table: IndexedResult) -> str:
    """What follows the figure before this one, which took the labels up to there for itself."""
    earlier = [match for match in _A_FIGURE.finditer(subject) if match[0] not in table.labels]
    return subject[earlier[-1].end() :] if earlier else subject
