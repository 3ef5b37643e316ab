"""What the words right around a figure say about its unit and about how it was worked out."""

from graph.grounding.numbers.linking.context import Context
from graph.grounding.numbers.linking.links import tokens
from graph.grounding.numbers.linking.reading import Reading
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Figure, in_words


class Claim(Context):
    """A figure in its context."""

    def __init__(self, reading: Reading, figure: Figure) -> None:
        super().__init__(reading, figure)
        self.written = figure
        self.words = self.sentence.of(reading.lower)
        self.question = reading.evidence.questions.lower()
        self.spelled = in_words(f"{self.words} {self.question}")
        self.cues = words.cues_in(self.words)
        self.sums_up = prose.sums_up(reading.text, figure)
        self.seconds = reading.seconds(figure)
        self.is_points = bool(words.POINTS.search(reading.lower, figure.start, figure.end + 12))
        # The traits from which `weights` knows "up 5%" as a change, and "5% of" as a share.
        self.wording += [
            *(f"cue: {each}" for each in sorted(words.cues_in(self.clause.of(reading.lower)))),
            *(f"cue in the sentence: {each}" for each in sorted(self.cues)),
            f"{figure.kind}, points: {self.is_points}, signed: {bool(figure.sign)}",
            f"{figure.kind}, {min(figure.digits, 4)} digits, whole: {figure.whole}",
            f"the calculator was used: {bool(reading.evidence.calculated)}",
            f"sums up: {self.sums_up}",
            f"a bound: {prose.is_bound(reading.text, figure)}",
        ]
        for word in filter(self.clause.holds, reading.directions):
            if len(between := tokens(reading.between(word, figure))) < 4:
                side = "after" if word.start < figure.start else "before"
                self.wording.append(f"{figure.kind}, {side} a word for {word.kind}")
                self.wording.append(f"{side} a direction: {' '.join(between)}")
