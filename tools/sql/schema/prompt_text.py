"""The database as the prompt shows it: whole if it fits, else the tables that the thread needs."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from config.access import Rights
from config.records import Frozen
from tools.sql.schema import Schema
from tools.sql.schema.table_picking import Pick, pick, widened
from tools.sql.schema.tables import WHOLE_COMMENTS, Table, Values, value_note
from tools.sql.schema.values.facts import FACTS_NOTE, TableFacts
from tools.sql.schema.values.stored_values import StoredValues, ValueSample
from tools.sql.source import DataSource

_COMMENT_CHARS = (WHOLE_COMMENTS, 1000, 400, 60)  # the first with which the text fits is used
_PROFILED = 12  # this many picked tables have their facts shown, if there is room
_QUESTIONS = 6  # only this many of the latest questions count
_WITH_ADDED = 1.2  # times the room; beyond it, the tables are picked again
_END_CHARS = 2000  # of a long message, the question is at one end or the other
_NAMES_SHARE = 0.06  # of the room, for the names of the next best tables
_LOOK_UP = "Only some tables are shown. For others, call describe_tables{}."
_OR_QUERY = " or query information_schema.columns"
_PICKED = "The tables most likely to be needed:"
_ADDED = "More tables that may be needed:"
_OTHERS = "Some other tables: "


class SchemaQuestion(Frozen):
    """A question in a thread, and the tables that were queried for it."""

    text: str
    used: tuple[str, ...] = ()  # the sources of the queries that answered it


class TableChoice(Frozen):
    """The questions that a thread's tables were picked for. They are kept while they serve, since
    other tables at the prompt's start would make a provider read all of it anew."""

    questions: tuple[SchemaQuestion, ...]
    age: int = 0  # how many turns have ended since


class SchemaText(NamedTuple):
    """The description of the schema for one prompt, in its cacheable and changing parts."""

    stable: str  # the same for every question
    picked: str = ""  # the tables for this thread; empty when `stable` holds them all
    added: tuple[str, ...] = ()  # more tables, to go with each of the latest questions
    subject: TableChoice | None = None  # to be given again for the next question

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.stable, self.picked, *self.added]))


class SchemaPrompt:
    """Describes the schema to the model within a token budget."""

    def __init__(self, source: DataSource) -> None:
        self.values = StoredValues(source)
        self._source = source
        self._writer: _Writer | None = None

    async def describe(
        self,
        thread: Sequence[SchemaQuestion],
        max_tokens: int,
        subject: TableChoice | None = None,
        schema: Schema | None = None,
    ) -> SchemaText:
        """For the thread's last question. Follow-ups may add a fifth to `max_tokens`.

        If the `schema` is given, the source is not asked for it.
        """
        value_sample = await self.values.value_sample(schema or await self._source.schema())
        writer, room = self._writer_for(value_sample), max_tokens * 3
        if whole := writer.fitting.get(room):  # the usual case, which needs no worker thread
            return SchemaText(whole)
        asked = _shortened(thread)
        text, shown, profiled = await asyncio.to_thread(writer.write, asked, room, subject)
        await self.values.prioritize(value_sample, shown, profiled)
        if (latest := self._writer_for(value_sample)) is not writer:
            text, *_ = await asyncio.to_thread(latest.write, asked, room, subject)
        return text

    def _writer_for(self, value_sample: ValueSample) -> "_Writer":
        writer = self._writer
        if (
            not writer
            or writer.value_sample is not value_sample
            or writer.revision != value_sample.revision
        ):
            writer = self._writer = _Writer(value_sample, self._source.rights)
        return writer


class _Writer:
    """Writes the text for one state of the schema and its values, and remembers its work."""

    def __init__(self, value_sample: ValueSample, rights: Rights) -> None:
        self.value_sample = value_sample
        self._rights = rights
        self.revision = value_sample.revision
        self._lists = dict(value_sample.lists)
        self._facts = dict(value_sample.facts)
        self._schema = value_sample.schema
        self._whole = lru_cache(8)(self._write_whole)
        self.fitting: dict[int, str] = {}  # the latest whole schema, by its room
        self._start = lru_cache(64)(self._write_start)
        self._picks = lru_cache(256)(self._pick)
        self._scores = lru_cache(256)(self._score)
        self._line = lru_cache(20_000)(self._write_line)

    def write(
        self, thread: tuple[SchemaQuestion, ...], room: int, subject: TableChoice | None
    ) -> tuple[SchemaText, Sequence[Table], Sequence[Table]]:
        """The text, the picked tables, and the tables whose facts it would show."""
        if whole := self._whole(room):
            self.fitting = {room: whole}
            return SchemaText(whole), [], self._schema.tables
        rights = self._rights
        look_up = _LOOK_UP.format(
            _OR_QUERY * (rights.send_rows_to_model and not rights.has_table_rules)
        )
        stable = f"{self._schema.summary(by_schema=room > 3000)} {look_up}"
        left = room - size(stable) - size(_PICKED)
        for_tables = int(left * (1 - _NAMES_SHARE))
        kept = subject or TableChoice(questions=_heeded(thread))
        picked = self._start(kept.questions, left, for_tables)
        shown, added = set(first := self._picks(kept.questions, for_tables).shown), []
        profiled = list(first)[:_PROFILED]
        for end in range(max(0, len(thread) - kept.age), len(thread)):
            labels = self._picks(_heeded(thread[: end + 1]), for_tables).missing_from(shown)
            shown.update(labels)
            profiled += labels[:_PROFILED]
            lines = self._lines(labels, for_tables, int(left * _NAMES_SHARE / 2))
            added.append("\n".join([_ADDED, *lines]) if lines else "")
        text = SchemaText(stable, picked, tuple(added), kept)
        if any(added) and size(text.text) > room * _WITH_ADDED:
            return self.write(thread, room, None)
        tables = self._schema.by_label
        return text, [tables[label] for label in shown], [tables[label] for label in profiled]

    def _pick(self, questions: tuple[SchemaQuestion, ...], room: int) -> Pick:
        sources = self._schema.by_source
        used = ([sources[e].label for e in reversed(q.used) if e in sources] for q in questions)
        return pick(
            [self._scores(question.text) for question in questions],
            list(filter(None, used)),
            lambda label: size(self._line(label, room)),
            room,
        )

    def _write_start(
        self, questions: tuple[SchemaQuestion, ...], room: int, for_tables: int
    ) -> str:
        shown, order = self._picks(questions, for_tables)
        spare = room - sum(size(self._line(label, for_tables)) for label in shown)
        lines = self._lines(list(shown), for_tables, spare - int(room * _NAMES_SHARE / 3))
        room -= sum(map(size, lines))
        if self._scores(questions[-1].text):
            room = min(room, int(for_tables * _NAMES_SHARE))
        # With nothing to go on, as when the question is in another language, names help most.
        links = self._schema.joins.links
        central = sorted(links, key=lambda label: -len(links[label]))
        others = (each for each in dict.fromkeys(order + central) if each not in shown)
        picked = [_PICKED] * bool(lines) + lines + _names(others, room)
        return "\n".join(picked) or "No table fits here."

    def _lines(self, labels: Sequence[str], for_tables: int, spare: int) -> list[str]:
        """Facts take only `spare` bytes, so that they never cost a table its place."""
        lines = [self._line(label, for_tables) for label in labels]
        spare -= size(FACTS_NOTE)
        has_facts = False
        for index, label in enumerate(labels[:_PROFILED]):
            table, facts = self._schema.by_label[label], self._facts.get(label)
            full = describe_within(table, self._lists.get(label), for_tables // 3, facts)
            if 0 < (cost := size(full) - size(lines[index])) <= spare:
                lines[index], spare, has_facts = full, spare - cost, True
        return lines + [FACTS_NOTE] * has_facts

    def _write_whole(self, room: int) -> str | None:
        """What room there is goes to comments first, then to lists of values, then to facts."""
        tables, head = self._schema.tables, self._schema.summary()
        for comment_chars in _COMMENT_CHARS:
            left = room - size(head)
            for table in tables:
                if (left := left - size(table.describe(comment_chars))) < 0:
                    break
            if left >= 0:
                lists = self._lists_within(left)
                left -= sum(size(value_note(v)) for each in lists.values() for v in each.values())
                facts = self._facts_within(left - size(FACTS_NOTE))
                lines = (
                    table.describe(comment_chars, lists.get(table.label), facts.get(table.label))
                    for table in tables
                )
                return "\n".join([head, *lines, *[FACTS_NOTE] * bool(facts)])
        return None

    def _facts_within(self, room: int) -> dict[str, TableFacts]:
        kept = {}
        for label in self._schema.by_label:
            facts = self._facts.get(label, TableFacts())
            notes = [facts.rows, *(note for some in facts.columns.values() for note in some)]
            if any(notes) and (cost := sum(map(size, notes))) <= room:
                kept[label], room = facts, room - cost
        return kept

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
        scores = self._schema.relevance.scores(question, self.value_sample.mentions(question))
        return widened(self._schema, scores)

    def _write_line(self, label: str, room: int) -> str:
        return describe_within(self._schema.by_label[label], self._lists.get(label), room // 3)


def describe_within(
    table: Table, lists: dict[str, Values] | None, room: int, facts: TableFacts | None = None
) -> str:
    """The fullest description that fits, or else the barest. Each has every column."""
    shortened = ((chars, lists, None) for chars in (*_COMMENT_CHARS, 0))
    forms = ((WHOLE_COMMENTS, lists, facts), *shortened, (0, None, None))
    texts = (table.describe(*form) for form in forms)
    return next((text for text in texts if size(text) <= room), f"TABLE {table.outline()}")


def size(line: str) -> int:
    """In bytes, with its line break, as a request's JSON holds it."""
    return len(line.encode()) + line.count('"') + line.count("\\") + 2


def least_size(schema: Schema) -> int:
    """The least room in which the whole schema can be shown."""
    lines = (table.describe(_COMMENT_CHARS[-1]) for table in schema.tables)
    return size(schema.summary()) + sum(map(size, lines))


def new_subject(thread: Sequence[SchemaQuestion]) -> TableChoice:
    return TableChoice(questions=_heeded(_shortened(thread)))


def _shortened(thread: Sequence[SchemaQuestion]) -> tuple[SchemaQuestion, ...]:
    return tuple(SchemaQuestion(text=_ends(each.text), used=each.used) for each in thread)


def _heeded(thread: tuple[SchemaQuestion, ...]) -> tuple[SchemaQuestion, ...]:
    """The questions as they stood when the last one was asked."""
    return (*thread[-_QUESTIONS:-1], SchemaQuestion(text=thread[-1].text if thread else ""))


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
