"""How much each trait of an interpretation adds to the odds that the writer means it.

`python -m benchmarks.number_weights` fits weights.json to answers that a model wrote. The
file has a group of weights for each choice that is made, such as which rows a figure is of. A
weight above 1 makes a choice likelier, and a trait that is not listed weighs 1.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")
# Equal weights share one object, which saves a few megabytes.
WEIGHTS: dict[str, dict[str, float]] = json.loads(FILE.read_text("utf-8"), parse_float=cache(float))

Traits = Sequence[str]


@dataclass(slots=True, eq=False)
class Weight:
    """Odds, with the groups and traits that they were made from, which the fitting needs."""

    value: float
    terms: tuple[tuple[str, Traits], ...] = ()

    def __mul__(self, other: "Weight") -> "Weight":
        if other is ONE or self is ONE:
            return other if self is ONE else self
        return Weight(self.value * other.value, self.terms + other.terms)

    def __lt__(self, other: "Weight") -> bool:
        return self.value < other.value


ONE = Weight(1)


def weigh(group: str, traits: Traits, among: float = 1) -> Weight:
    """The weight of one of `among` choices that have these traits."""
    known = WEIGHTS.get(group, {})
    return Weight(math.prod(map(known.get, traits, repeat(1.0))) / among, ((group, traits),))
