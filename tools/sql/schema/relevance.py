"""How well each table's names and comments match some words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rapidfuzz.distance import Prefix

from tools.sql.schema.tables import LAYER_WEIGHTS, Table
from tools.sql.schema.terms import STOP_WORDS, is_chinese, runs, stems, terms

# What a match is worth, by where it is.
_NAME, _COLUMN, _SCHEMA, _VALUE, _TABLE_COMMENT, _COLUMN_COMMENT = 3.0, 1.0, 1.0, 1.5, 1.2, 0.5
_NUMBER = re.compile("[0-9]+")


class Relevance:
    """Scores tables against a question, by the words in their names and comments."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._count = len(tables)
        self._weights = {table.label: LAYER_WEIGHTS[table.layer] for table in tables}
        self._names = {table.label: runs(table.name) for table in tables}
        self._numbers = {table.label: set(_NUMBER.findall(table.name)) for table in tables}
        # The pieces of names, and the stems of comments, with their worth in each table.
        self._pieces: dict[str, dict[str, float]] = defaultdict(dict)
        self._comments: dict[str, dict[str, float]] = defaultdict(dict)
        for table in tables:
            columns = " ".join(column.name for column in table.columns)
            for text, worth in ((table.schema, _SCHEMA), (columns, _COLUMN), (table.name, _NAME)):
                for piece in runs(text):
                    self._pieces[piece][table.label] = worth
            notes = " ".join(column.comment or "" for column in table.columns)
            for text, worth in ((notes, _COLUMN_COMMENT), (table.comment or "", _TABLE_COMMENT)):
                for stem in stems(terms(text)):
                    self._comments[stem][table.label] = worth
        self._stems = dict(zip(self._pieces, stems(self._pieces), strict=True))

    def scores(self, text: str, mentions: Iterable[Iterable[str]] = ()) -> dict[str, float]:
        """By label. `mentions` has, for each stored value in the text, the tables that hold it."""
        words = terms(text)
        words += [piece for piece in dict.fromkeys(text) if piece in self._pieces and _lone(piece)]
        by_stem = dict(zip(stems(words), words, strict=True))
        # As in orgunit: three letters count only where the next word follows them.
        shortened = [(one, one[:3] + two[:4]) for one, two in pairwise(runs(text))]
        found = {stem: self._find(word, stem, shortened) for stem, word in by_stem.items()}

        letters: dict[str, set[int]] = defaultdict(set)
        for matches in found.values():
            for piece, (_, span) in matches.items():
                letters[piece].update(span)

        total: dict[str, float] = defaultdict(float)
        for stem, matches in found.items():
            worths = dict(self._comments.get(stem, {}))
            for piece, (sureness, _) in matches.items():
                # "age" is in "message" by chance, unless other words account for the rest of it.
                fit = sureness * (0.25 + 0.75 * len(letters[piece]) / len(piece))
                for label, worth in self._pieces[piece].items():
                    if worth == _NAME:
                        worth *= 0.4 + 0.6 * self._covered(label, letters) ** 2
                    worths[label] = max(worths.get(label, 0), worth * fit)
            self._add(total, worths)
        # A number tells sales_2024 from sales_2023, but alone it points at no table.
        numbers = set(_NUMBER.findall(text))
        numbered = (label for label in total if set() < self._numbers[label] <= numbers)
        self._add(total, dict.fromkeys(numbered, _NAME))
        for labels in mentions:
            self._add(total, dict.fromkeys(labels, _VALUE))
        return {label: score * self._weights[label] for label, score in total.items()}

    def _find(
        self, word: str, stem: str, shortened: list[tuple[str, str]]
    ) -> dict[str, tuple[float, range]]:
        """The pieces that hold the word: how surely, and at which of their letters."""
        root = word[: Prefix.similarity(word, stem)]
        start = word[:3]
        joined = [both for first, both in shortened if first == word and len(both) > 5]
        matches = {}
        for piece in [each for each in self._pieces if start in each]:
            if self._stems[piece] == stem:
                matches[piece] = (1.0, range(len(piece)))
            elif (at := piece.find(root)) >= 0 and (len(root) > 2 or is_chinese(root)):
                end = at + Prefix.similarity(piece[at:], word)
                end += piece[end:] in ("s", "y", "e")
                at_edge = at == 0 or end == len(piece)
                sure = len(root) > 3 or is_chinese(root)
                matches[piece] = (1.0 if sure else 0.8 if at_edge else 0.4, range(at, end))
            elif any(both in piece for both in joined):
                at = piece.find(start)
                matches[piece] = (0.8, range(at, at + 3))
            elif len(piece) > 2 and word.startswith(piece) and piece not in STOP_WORDS:
                matches[piece] = (0.6, range(len(piece)))  # cust, for customer
            elif len(word) > 5 and (at := piece.find(word[:4])) >= 0:
                matches[piece] = (0.4, range(at, at + Prefix.similarity(piece[at:], word)))
        return matches

    def _covered(self, label: str, letters: dict[str, set[int]]) -> float:
        pieces = self._names[label]
        return sum(len(letters.get(piece, ())) for piece in pieces) / sum(map(len, pieces))

    def _add(self, total: dict[str, float], worths: dict[str, float]) -> None:
        spread = sum(min(worth, 1) for worth in worths.values())
        rarity = math.log(1 + self._count / (1 + spread))
        for label, worth in worths.items():
            total[label] += worth * rarity


def _lone(character: str) -> bool:
    """A Chinese name can be a single character."""
    return is_chinese(character) and character not in STOP_WORDS
