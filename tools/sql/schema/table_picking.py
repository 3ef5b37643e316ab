"""Chooses the tables of a wide schema that a thread needs, with no model call."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import combinations
from typing import NamedTuple

from tools.sql.schema import Schema

Scores = Mapping[str, float]  # by the table's label

_FADING = 0.6  # what is left of a question's weight when the next one comes
_SEEDS = 8
_JOINED_SEEDS = 4
_NEIGHBOUR = 0.35
_ON_PATH = 0.8
_SAME_SCHEMA = 0.25
_USUAL_LINKS = 6  # a table with more neighbours gives each a smaller score
_USUAL_TABLES = 25  # a schema with more tables gives each a smaller score
_WORTH_SHOWING = 0.12  # of the best score
_WORTH_ADDING = 0.35  # a follow-up's stray words match many tables weakly


def widened(schema: Schema, scores: Scores) -> dict[str, float]:
    """The scores, with those of the tables that a query on the best ones may have to join."""
    links = schema.joins.links
    seeds = ranked(scores)[:_SEEDS]
    gains: dict[str, float] = defaultdict(float)
    schemas: dict[str, float] = {}
    for seed in seeds:
        schemas.setdefault(schema.by_label[seed].schema, scores[seed])
        share = _NEIGHBOUR * min(1, _USUAL_LINKS / max(1, len(links[seed])))
        referred = {key.table for key in schema.by_label[seed].foreign_keys}
        for other in links[seed]:
            # The tables that it refers to hold the names that go with its ids.
            gains[other] += scores[seed] * (
                max(share, _NEIGHBOUR / 2) if other in referred else share
            )
    for one, other in combinations(seeds[:_JOINED_SEEDS], 2):
        for label, _ in schema.joins.path([one], other)[1:]:
            gains[label] = max(gains[label], scores[other] * _ON_PATH)
    wide = dict(scores)
    for label, gain in gains.items():
        wide[label] = wide.get(label, 0) + min(gain, scores[seeds[0]] / 2)
    for name, best in schemas.items():
        tables = schema.by_schema[name]
        if len(tables) <= 2 * _USUAL_TABLES:
            for table in tables:
                gain = best * _SAME_SCHEMA * min(1, _USUAL_TABLES / len(tables))
                wide[table.label] = wide.get(table.label, 0) + gain
    return wide


def ranked(scores: Scores) -> list[str]:
    return sorted(scores, key=lambda label: (-scores[label], label))


class Pick(NamedTuple):
    """The tables that were chosen for a question."""

    shown: Scores  # in order, each as a share of the best score
    order: list[str]  # every table that matches, the best first

    def missing_from(self, present: Set[str]) -> list[str]:
        """What a follow-up should add to the tables that the prompt already has."""
        same_subject = present >= set(self.order[:1])
        least = _WORTH_ADDING if same_subject else 0
        return [
            each for each, share in self.shown.items() if share >= least and each not in present
        ]


def pick(
    questions: Sequence[Scores],
    used: Sequence[Sequence[str]],
    cost: Callable[[str], int],
    room: int,
) -> Pick:
    """The tables for the last question. `used` has those of each earlier query, oldest first."""
    scores: dict[str, float] = {}
    for question in questions:
        scores = {label: score * _FADING for label, score in scores.items()}
        for label, score in question.items():
            scores[label] = max(scores.get(label, 0), score) + min(scores.get(label, 0), score) / 2
    order = ranked(scores)
    best = scores[order[0]] if order else 0
    recent = [label for labels in reversed(used) for label in labels]
    # However many tables the thread has used, a new subject must find room.
    leading = [*recent[:1], *ranked(questions[-1])[:2]]
    likely = (label for label in order if scores[label] >= best * _WORTH_SHOWING)
    shown = _fill([*leading, *_fill(recent, cost, room // 2), *likely], cost, room)
    sure = {*leading, *(used[-1] if used else ())}
    shares = {label: 1 if label in sure else scores.get(label, 0) / (best or 1) for label in shown}
    return Pick(shares, order)


def _fill(labels: Sequence[str], cost: Callable[[str], int], room: int) -> list[str]:
    chosen = []
    for label in dict.fromkeys(labels):
        if cost(label) <= room:
            chosen.append(label)
            room -= cost(label)
    return chosen
