"""How much each trait of a fact adds to the odds that the writer means that fact.

`python -m benchmarks.number_weights` fits weights.json to right answers that a model wrote. A
weight above 1 makes a fact likelier, and a trait that is not listed weighs 1.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(FILE.read_text("utf-8"))


@dataclass(slots=True, order=True)
class Weight:
    value: float
    traits: tuple[str, ...] = ()

    def __mul__(self, other: "Weight") -> "Weight":
        return Weight(self.value * other.value, self.traits + other.traits)


def weigh(*traits: str, among: float = 1) -> Weight:
    """The weight of one of `among` choices that have these traits."""
    return Weight(math.prod([WEIGHTS.get(each, 1.0) for each in traits]) / among, traits)
