"""A profile's sources as the prompt shows them, within one budget for all of their schemas."""

import asyncio
from collections.abc import Sequence
from itertools import zip_longest

from config.access import MAIN_SOURCE
from tools.sql.schema import Schema
from tools.sql.schema.prompt_text import (
    SchemaQuestion,
    SchemaText,
    TableChoice,
    least_size,
    new_subject,
    size,
)
from tools.sql.sources import NamedSource, Sources
from tools.sql.sources.availability import Availability, naming_outages

_SEVERAL = (
    "There are {count} sources. A query reads only one: choose it yourself, and give its name as "
    "`source`. Write table names without the source's name."
)
_NONE = "No database may be read here. The operator can give this place a profile with sources."
_DOWN = (
    "{reason} If the question needs {name}, try describe_tables on it once, and if that fails, "
    "say that it is down. Never answer from another source in its place."
)
_LOOK_UP = "Those that may be needed are further below. For any other, call describe_tables."
_LEAST_WEIGHT = 0.2  # of a wide source in which the question matches nothing; the best has 1 more
_LEAST_TOKENS = 50


class SourcesPrompt:
    """Describes every source of one profile.

    Small sources are shown whole, at the stable start of the prompt. Wide ones share the rest of
    the room by how well their tables match the thread's questions.
    """

    def __init__(self, sources: Sources, availability: Availability) -> None:
        self._sources = sources
        self._availability = availability
        self._sizes: dict[str, tuple[Schema, int]] = {}

    @property
    def dialect(self) -> str:
        names = {each.source.dialect.name for each in self._sources.databases.values()}
        return "SQL in each source's own dialect" if len(names) > 1 else next(iter(names), "SQL")

    async def describe(
        self, thread: Sequence[SchemaQuestion], max_tokens: int, subject: TableChoice | None = None
    ) -> SchemaText:
        """As SchemaPrompt.describe. Raises DatabaseUnavailable only if every source is down."""
        databases = list(self._sources.databases.values())
        if not databases:
            return SchemaText(_NONE)
        if len(databases) == 1:
            return await _describe_only(databases[0], thread, max_tokens, subject)
        schemas, down = await self._availability.schemas()
        opening = _SEVERAL.format(count=len(databases))
        notices = [_DOWN.format(name=name, reason=reason) for name, reason in down.items()]
        headings = {each.name: _heading(each) for each in databases}
        room = max_tokens - _tokens([opening, *notices, *headings.values()])
        await asyncio.gather(  # side by side, since each may wait a moment for its first values
            *(self._sources.databases[n].prompt.values.value_sample(s) for n, s in schemas.items())
        )
        bodies = await self._whole(schemas, room)
        wide = {name: schema for name, schema in schemas.items() if name not in bodies}
        picks, subject = await self._picks(
            wide, thread, room - _tokens([*bodies.values()]), subject
        )
        bodies |= {name: f"{each.summary(False)} {_LOOK_UP}" for name, each in wide.items()}
        sections = (f"{text}\n{bodies.get(name, '')}".strip() for name, text in headings.items())
        picked = [_under(name, each.picked or each.stable) for name, each in picks.items()]
        columns = ([_under(name, text) for text in each.added] for name, each in picks.items())
        added = ("\n".join(filter(None, texts)) for texts in zip_longest(*columns))
        stable = "\n\n".join([opening, *sections])
        return SchemaText(stable, "\n\n".join([*picked, *notices]), tuple(added), subject)

    async def _whole(self, schemas: dict[str, Schema], room: int) -> dict[str, str]:
        """The text of each source that fits. What a small one leaves goes to the larger ones."""
        needs = {name: await self._tokens_of(name, schema) for name, schema in schemas.items()}
        texts = {}
        for name in sorted(needs, key=needs.__getitem__):
            spare = room - sum(needs.values())
            share = needs[name] + spare // len(needs) if spare >= 0 else room // len(needs)
            if needs.pop(name) > share:
                break
            prompt = self._sources.databases[name].prompt
            text = await prompt.describe([SchemaQuestion(text="")], share, schema=schemas[name])
            if text.picked:
                break
            texts[name] = text.stable
            room -= _tokens([text.stable])
        return texts

    async def _tokens_of(self, name: str, schema: Schema) -> int:
        if name not in self._sizes or self._sizes[name][0] is not schema:
            self._sizes[name] = schema, await asyncio.to_thread(least_size, schema) // 3 + 1
        return self._sizes[name][1]

    async def _picks(
        self,
        wide: dict[str, Schema],
        thread: Sequence[SchemaQuestion],
        room: int,
        subject: TableChoice | None,
    ) -> tuple[dict[str, SchemaText], TableChoice | None]:
        """The tables of the wide sources. The shares last as long as the subject does."""
        if not wide:
            return {}, None
        kept = subject or new_subject(thread)
        weights = await asyncio.to_thread(_weights, wide, kept.questions)

        async def pick(name: str) -> SchemaText:
            share = max(_LEAST_TOKENS, int(room * weights[name] / sum(weights.values())))
            own = kept.model_copy(update={"questions": _within(name, kept.questions)})
            prompt = self._sources.databases[name].prompt
            text = await prompt.describe(_within(name, thread), share, own, wide[name])
            return text._replace(subject=None if text.subject in (own, None) else text.subject)

        picks = dict(zip(wide, await asyncio.gather(*map(pick, wide)), strict=True))
        # A source that had to pick again has a new subject, for which the room is shared anew.
        if subject and any(each.subject for each in picks.values()):
            return await self._picks(wide, thread, room, None)
        return picks, kept


async def _describe_only(
    database: NamedSource,
    thread: Sequence[SchemaQuestion],
    max_tokens: int,
    subject: TableChoice | None,
) -> SchemaText:
    has_facts = database.description or database.source.dialect.notes
    heading = _heading(database) if has_facts else ""
    room = max_tokens - _tokens([heading]) if heading else max_tokens
    with naming_outages(database.name):
        text = await database.prompt.describe(_within(database.name, thread), room, subject)
    return text._replace(stable=f"{heading}\n{text.stable}".lstrip())


def _heading(database: NamedSource) -> str:
    dialect = database.source.dialect
    about = f": {' '.join(database.description.split())}" if database.description else ""
    return f"## Source {database.name} ({dialect.name}){about}\n{dialect.notes}".strip()


def _under(name: str, text: str) -> str:
    return f"## In the source {name}\n{text}" if text else ""


def _within(name: str, questions: Sequence[SchemaQuestion]) -> tuple[SchemaQuestion, ...]:
    """The questions, with the tables that they used named as that source's schema names them."""
    if name == MAIN_SOURCE:
        return tuple(questions)
    prefix = f"{name}:"
    return tuple(
        SchemaQuestion(
            text=question.text,
            used=tuple(each[len(prefix) :] for each in question.used if each.startswith(prefix)),
        )
        for question in questions
    )


def _weights(wide: dict[str, Schema], questions: Sequence[SchemaQuestion]) -> dict[str, float]:
    text = " ".join(question.text for question in questions)
    best = {
        name: max(each.relevance.scores(text).values(), default=0) for name, each in wide.items()
    }
    weights = {}
    for name, schema in wide.items():
        used = any(each in schema.by_source for q in _within(name, questions) for each in q.used)
        match = (best[name] / (max(best.values()) or 1)) ** 2
        weights[name] = _LEAST_WEIGHT + (1 if used else match)
    return weights


def _tokens(lines: Sequence[str]) -> int:
    return sum(map(size, lines)) // 3 + 1
