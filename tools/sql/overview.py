"""The database as the prompt shows it: whole if it fits, else the tables that the thread needs."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.picking import pick, widened
from tools.sql.rules import has_rules
from tools.sql.schema import COMMENT_CHARS, Table, Values, value_note
from tools.sql.values import StoredValues, Survey

_SHORT_COMMENT_CHARS = 60
_QUESTIONS = 6  # between this many and twice as many of the latest are heeded
_END_CHARS = 2000  # of a long message, the question is at one end or the other
_NAMES_SHARE = 0.06  # of the room, for the names of the next best tables
_LOOK_UP = "Only some tables are shown. For others, call describe_tables{}."
_OR_QUERY = " or query information_schema.columns"
_PICKED = "The tables most likely to be needed:"
_OTHERS = "Some other tables: "


class SchemaText(NamedTuple):
    stable: str  # the same for every question
    picked: str  # the tables for this thread; empty when `stable` holds them all


class Overview:
    def __init__(self, database: Database, catalog: Catalog) -> None:
        self.values = StoredValues(database, catalog)
        self._catalog = catalog
        self._writer: _Writer | None = None

    async def describe(
        self, questions: Sequence[str], used: Sequence[str], max_tokens: int
    ) -> SchemaText:
        """`questions` and `used` (earlier queries' sources) are the thread's, oldest first."""
        survey = await self.values.survey(await self._catalog.snapshot())
        # The window moves in steps, because each move reorders the tables.
        start = max(0, len(questions) // _QUESTIONS - 1) * _QUESTIONS
        recent = tuple(map(_ends, questions[start:])) or ("",)
        asked = (recent, tuple(used), max_tokens * 3)
        writer = self._writer_for(survey)
        if whole := writer.fitting.get(asked[2]):  # the usual case, spared the hop to a thread
            return SchemaText(whole, "")
        text, shown = await asyncio.to_thread(writer.write, *asked)
        await self.values.hurry(survey, shown)
        if (latest := self._writer_for(survey)) is not writer:
            text, _ = await asyncio.to_thread(latest.write, *asked)
        return text

    def _writer_for(self, survey: Survey) -> "_Writer":
        writer = self._writer
        if not writer or writer.survey is not survey or writer.revision != survey.revision:
            writer = self._writer = _Writer(survey)
        return writer


class _Writer:
    """Writes the text for one state of the schema and its values, and remembers its work."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.revision = survey.revision
        self._lists = dict(survey.lists)
        self._schema = survey.snapshot.schema
        self.write = lru_cache(64)(self._write)
        self._whole = lru_cache(8)(self._write_whole)
        self.fitting: dict[int, str] = {}  # the latest whole schema, by its room
        self._scores = lru_cache(256)(self._score)
        self._line = lru_cache(20_000)(self._write_line)

    def _write(
        self, questions: tuple[str, ...], used: tuple[str, ...], room: int
    ) -> tuple[SchemaText, list[Table]]:
        if whole := self._whole(room):
            self.fitting = {room: whole}
            return SchemaText(whole, ""), []
        rights = self.survey.snapshot.rights
        look_up = _LOOK_UP.format(_OR_QUERY * (rights.send_rows_to_model and not has_rules(rights)))
        stable = f"{self._schema.summary(by_schema=room > 3000)} {look_up}"
        room -= size(stable) + size(_PICKED)
        for_tables = int(room * (1 - _NAMES_SHARE))
        sources = self._schema.by_source
        shown, next_best = pick(
            [self._scores(question) for question in questions],
            [sources[name].label for name in dict.fromkeys(reversed(used)) if name in sources],
            lambda label: size(self._line(label, for_tables)),
            for_tables,
        )
        lines = [self._line(label, for_tables) for label in shown]
        room -= sum(map(size, lines))
        if self._scores(questions[-1]):
            room = min(room, int(for_tables * _NAMES_SHARE))
        # With nothing to go on, as when the question is in another language, names help most.
        links = self.survey.snapshot.joins.links
        central = sorted(links, key=lambda label: -len(links[label]))
        listed = set(shown)
        others = (each for each in dict.fromkeys(next_best + central) if each not in listed)
        picked = [_PICKED] * bool(lines) + lines + _names(others, room)
        tables = [self._schema.by_label[label] for label in shown]
        return SchemaText(stable, "\n".join(picked) or "No table fits here."), tables

    def _write_whole(self, room: int) -> str | None:
        tables, head = self._schema.tables, self._schema.summary()
        for comment_chars in (COMMENT_CHARS, _SHORT_COMMENT_CHARS):
            left = room - size(head)
            for table in tables:
                if (left := left - size(table.describe(comment_chars))) < 0:
                    break
            if left >= 0:
                lists = self._lists_within(left)
                lines = (table.describe(comment_chars, lists.get(table.label)) for table in tables)
                return "\n".join([head, *lines])
        return None

    def _lists_within(self, room: int) -> dict[str, dict[str, Values]]:
        """The shortest lists of values, as many as there is room for."""
        costs = sorted(
            (size(value_note(values)), label, name)
            for label, columns in self._lists.items()
            for name, values in columns.items()
        )
        kept: dict[str, dict[str, Values]] = {}
        for cost, label, name in costs:
            if (room := room - cost) >= 0:
                kept.setdefault(label, {})[name] = self._lists[label][name]
        return kept

    def _score(self, question: str) -> dict[str, float]:
        snapshot = self.survey.snapshot
        scores = snapshot.relevance.scores(question, self.survey.mentions(question))
        return widened(snapshot, scores)

    def _write_line(self, label: str, room: int) -> str:
        return describe_within(self._schema.by_label[label], self._lists.get(label), room // 3)


def describe_within(table: Table, lists: dict[str, Values] | None, room: int) -> str:
    """The fullest description that fits, or else the barest. Each has every column."""
    forms = ((COMMENT_CHARS, lists), (_SHORT_COMMENT_CHARS, lists), (0, lists), (0, None))
    texts = (table.describe(*form) for form in forms)
    return next((text for text in texts if size(text) <= room), f"TABLE {table.outline()}")


def size(line: str) -> int:
    """In bytes, with its line break, as a request's JSON holds it."""
    return len(line.encode()) + line.count('"') + line.count("\\") + 2


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"


def _names(labels: Iterable[str], room: int) -> list[str]:
    room -= size(_OTHERS)
    names = []
    for label in labels:
        if (room := room - size(label)) < 0:
            break
        names.append(label)
    return [_OTHERS + ", ".join(names)] if names else []
