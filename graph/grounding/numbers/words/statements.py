"""What a word such as "rose" or "highest" may mean, and how far the data contradict that."""

import math
from typing import NamedTuple

from graph.grounding.numbers.doubts import Doubt, levels
from graph.grounding.numbers.linking.reading import Problem
from graph.grounding.numbers.text.prose import Located
from graph.grounding.numbers.weights import Traits, Weight, weigh

_LEAST_STRENGTH = 0.7  # A weaker doubt is never clear, so it is not weighed.
# The links whose own weights the verdict looks at.
_TELLING = (
    *("subject label", "base label", "subject column", "base column", "amount figure"),
    *("subject value figure", "base value figure"),
)


class Interpretation(NamedTuple):
    """One thing that a word may say of the data."""

    parts: tuple[Weight, ...]
    truth: bool  # whether the data bear it out
    values: tuple[float, ...] = ()  # its subject's value, and that of the base if it has one
    traits: Traits = ()  # for the verdict, if it is the likeliest

    @property
    def weight(self) -> float:
        return math.prod([each.value for each in self.parts])


class Statement(NamedTuple):
    """A word with all its interpretations, and what to report if it is wrong."""

    kind: str
    word: Located
    traits: Traits
    interpretations: list[Interpretation]
    idle: Weight  # that of meaning none of them, as "more" does in "it matters more"
    place: Located
    reason: str

    def doubt(self) -> Doubt | None:
        """A doubt, if the data contradict much of what the word may mean."""
        true, false = ([e for e in self.interpretations if e.truth == t] for t in (True, False))
        of_true, of_false = (sum(e.weight for e in each) for each in (true, false))
        strength = of_false / (of_true + self.idle.value / 2)
        if strength < _LEAST_STRENGTH:
            return None
        best = max(false, key=lambda each: each.weight)
        of_others = sum(each.weight for each in true if each.values != best.values)
        rival = max((each.weight for each in true), default=0)
        # The verdict depends on how clearly each choice was made, such as the rows and the column.
        choices = {
            group: math.prod(weigh(*term).value for term in part.terms if _name(term) == group)
            for part in best.parts
            for group in map(_name, part.terms)
        }
        traits = [
            *self.traits,
            *best.traits,
            *(f"it rests on {each}" for each in choices if not each.startswith("wording")),
            *(e for g in choices if g in _TELLING for e in levels(g, choices[g] ** 0.5, 5)),
            *levels("against the true ones", (of_false / (of_true or 1e-30)) ** 0.5, 8),
            *levels("against no claim", (of_false / self.idle.value) ** 0.5, 8),
            *levels("the best one's share", best.weight / of_false, 4),
            *levels("its weight", best.weight**0.25, 8),
            # The same values may be compared the other way round, if the word is turned.
            *levels("against other values", (of_false / (of_others or 1e-30)) ** 0.5, 8),
            *levels("against the best true one", (best.weight / (rival or 1e-30)) ** 0.5, 8),
            *(
                f"{group}: {e}"
                for p in best.parts
                for group, own in p.terms
                if group in _TELLING
                for e in own[:1]
            ),
        ]
        problem = Problem(self.place.start, self.place.end, self.reason)
        return Doubt(self.kind, strength, traits, problem)


def _name(term: tuple[str, Traits]) -> str:
    """A term's group, without the kind of word."""
    return term[0].split(": ", 1)[-1] if term[0].startswith(("word:", "word,")) else term[0]
