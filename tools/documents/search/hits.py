"""The result of a document search."""

from typing import NamedTuple


class Hit(NamedTuple):
    """A passage that a search found, with its score and its source."""

    file: str
    place: str
    text: str
    score: float
    relevant: bool  # it has something to do with the query, beyond being the nearest
    keywords_only: str | None  # why its meaning was not compared with the query's

    @property
    def citation(self) -> str:
        return " ".join(", ".join(filter(None, [self.file, self.place])).splitlines())
