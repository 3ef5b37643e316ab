"""Notes and saved verified queries as a TOML file, which a team can keep in git."""

import re
import time
import tomllib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ConfigDict, ValidationError
from redis.asyncio import Redis

from config.access import THREAD_SOURCE, TomlTable
from config.errors import SetupError
from config.file import ConfigFile
from config.load import faults, read_text
from config.values import NonEmptyText
from graph.context.question_matching import wording_of
from graph.knowledge.notes import Note, NoteStore, NoteText, note_id
from graph.knowledge.verified import VerifiedStore
from graph.question import TERMINAL
from tools.results import Query
from tools.sql.thread.notices import why_not_repeatable

_HEADER = "# DocMind's notes and verified queries. Apply with `docmind knowledge import FILE`.\n"


class _NoteEntry(TomlTable):
    id: NonEmptyText | None = None  # a note that is written by hand gets one from its text
    profile: str = ""
    text: NoteText
    by: NonEmptyText = TERMINAL
    at: datetime | None = None
    thread: str = ""
    replaces: NonEmptyText | None = None
    approved_by: NonEmptyText = TERMINAL


class _QueryEntry(Query):
    model_config = ConfigDict(extra="forbid")

    question: NonEmptyText
    sql: NonEmptyText
    profile: str = ""
    by: NonEmptyText = TERMINAL
    at: datetime | None = None


class KnowledgeFile(TomlTable):
    """The whole of an exported file."""

    notes: tuple[_NoteEntry, ...] = ()
    verified: tuple[_QueryEntry, ...] = ()


async def export_text(file: ConfigFile, redis: Redis) -> str:
    """The same knowledge always gives the same text. Proposals are left out."""
    notes, verified = [], []
    for profile in ("", *sorted(file.profiles)):
        for note in await NoteStore(redis, profile).notes():
            notes.append(_table("notes", profile, note.at, note.model_dump(exclude_none=True)))
        for each in await VerifiedStore(file, redis, profile).saved():
            query = each.query.model_dump(mode="json", exclude_defaults=True)
            fields = {"question": each.question, **query, "by": each.by}
            verified.append(_table("verified", profile, each.at, fields))
    return "\n".join([_HEADER, *notes, *verified])


def _table(kind: str, profile: str, at: float | None, fields: dict[str, Any]) -> str:
    when = at and datetime.fromtimestamp(round(at, 3), UTC)
    fields = {"profile": profile, **fields, "at": when, "format": None}
    kept = {name: value for name, value in fields.items() if value}
    # Written as a plain table first, because tomli-w would squeeze a short one into one line.
    text = tomli_w.dumps({kind: kept}, multiline_strings="\\r" not in repr(kept))
    return text.replace(f"[{kind}]", f"[[{kind}]]", 1)


def read_knowledge(path: Path, file: ConfigFile) -> KnowledgeFile:
    """Raises SetupError with every problem, so that nothing of a faulty file is applied."""
    problems: list[str] = []
    try:
        known = KnowledgeFile.model_validate(tomllib.loads(read_text(path, problems)))
    except tomllib.TOMLDecodeError as error:
        problems.append(f"it is not valid TOML: {error}")
    except ValidationError as error:
        problems += (": ".join(each) for each in faults(error))
    else:
        problems += _problems(known, file)
    if problems:
        listed = "".join(f"\n  - {problem}" for problem in dict.fromkeys(problems))
        raise SetupError(f"{path} cannot be imported, and nothing was changed:{listed}")
    return known


def _problems(known: KnowledgeFile, file: ConfigFile) -> list[str]:
    profiles = {each.profile for each in known.notes} | {each.profile for each in known.verified}
    problems = [
        f'there is no profile "{name}" in docmind.toml'
        for name in sorted(profiles - {"", *file.profiles})
    ]
    for each in known.verified:
        if why := why_not_repeatable(each):
            problems.append(f'"{each.question}": {why("en")}')
        for source in {step.source for step in each.chain()} - {THREAD_SOURCE, *file.source_names}:
            problems.append(f'"{each.question}": there is no source "{source}" in docmind.toml')
    problems += (
        f'the id "{each.id}" should be up to 32 small letters and digits'
        for each in known.notes
        if each.id and not re.fullmatch("[a-z0-9]{1,32}", each.id)
    )
    keys = Counter([(each.profile, f"note {_id(each)}") for each in known.notes])
    keys.update((each.profile, f'"{wording_of(each.question)}"') for each in known.verified)
    return problems + [f"{name} is there twice" for (_, name), n in keys.items() if n > 1]


def _id(entry: _NoteEntry) -> str:
    return entry.id or note_id(f"{entry.profile} {entry.text}")


async def import_knowledge(
    known: KnowledgeFile, file: ConfigFile, redis: Redis, *, prune: bool
) -> Counter[str]:
    """Counts what was added, changed, unchanged and removed. `prune` removes what is not listed."""
    counts = Counter[str]()
    for profile in ("", *file.profiles):
        notes = NoteStore(redis, profile)
        old_notes = {each.id: each for each in await notes.notes()}
        for entry in (each for each in known.notes if each.profile == profile):
            old = old_notes.pop(_id(entry), None)
            at = entry.at.timestamp() if entry.at else old.at if old else time.time()
            fields = entry.model_dump(exclude={"id", "profile", "at"})
            await notes.add(Note(id=_id(entry), at=at, **fields), again=True)
            counts[_change(old and old.text, entry.text)] += 1

        verified = VerifiedStore(file, redis, profile)
        old_queries = {wording_of(each.question): each for each in await verified.saved()}
        for given in (each for each in known.verified if each.profile == profile):
            query = Query(**{name: getattr(given, name) for name in Query.model_fields})
            saved = old_queries.pop(wording_of(given.question), None)
            # Saving it again could change which profiles get it.
            if not (saved and saved.query == query):
                await verified.save(
                    given.question, query, given.by, given.at.timestamp() if given.at else None
                )
            counts[_change(saved and saved.query, query)] += 1

        if prune:
            for id in old_notes:
                await notes.remove(id)
            for each in old_queries.values():
                await verified.withdraw(each.question)
            counts["removed"] += len(old_notes) + len(old_queries)
    return counts


def _change(old: object, new: object) -> str:
    return "added" if old is None else "unchanged" if old == new else "changed"
