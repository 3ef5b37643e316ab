"""What an admin may see of others' questions, and may do about them.

Being an admin gives the questions and their figures. Anything that can hold the data's values or
names (answers, rows, SQL, notes) is given only where the admin's own rights include the asker's.
"""

import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, cast

from bots.platform import Request
from config.access import OPERATOR
from config.checks import Check
from config.messages import Message
from config.secrets import Redactor
from docmind.audit.entry import AuditRecord
from docmind.cli.doctor.command import all_checks
from docmind.service.profile_choice import profile_of
from docmind.web.activity import NOT_TYPED
from docmind.web.backend import Backend, Viewer
from graph.answer import Answer, Step
from graph.context.question_matching import wording_of
from graph.knowledge.base import Knowledge
from graph.knowledge.notes import Note, note_id
from graph.question import Question
from tools.registry import DOCUMENTS_TOOL, SQL_TOOL
from tools.results import Query, QueryResult
from tools.sql.errors import DatabaseUnavailable, Refused

if TYPE_CHECKING:
    from tools.documents.index.store import IndexEntry
    from tools.sql.dbt.metrics.catalog import SourceMetric

_REVIEWED = "docmind:reviewed"  # sorted set: question id → when an admin dealt with it

_MOST_EARLIER = 3

_NOT_COVERED = Message(
    "Its answer and SQL are not shown, because it was asked under rights that you do not have."
)
_HAS_FILES = Message(
    "Its answer and SQL are not shown, because they may come from files that its asker attached."
)
_FAULT = Message("needs attention")
_ASK_THE_OPERATOR = Message("Whoever runs DocMind can see the details with “docmind doctor”.")


class OverseenQuestion(NamedTuple):
    """One question, as far as this admin may see it."""

    record: AuditRecord
    answer: Answer | None = None  # None once it has expired
    withheld: Message | None = None  # why its answer and its tool calls are left out
    earlier: tuple[str, ...] = ()  # the questions that it may follow up, the oldest first


def _without_details(record: AuditRecord) -> AuditRecord:
    text = "" if record.id.startswith(NOT_TYPED) else record.entry.question
    entry = record.entry.model_copy(update={"calls": (), "question": text})
    return AuditRecord(record.id, entry, record.marks.model_copy(update={"reasons": {}}))


class Oversight:
    """One admin's access to the audit log and to each profile's knowledge."""

    def __init__(self, backend: Backend, viewer: Viewer) -> None:
        if not viewer.is_admin:
            raise PermissionError(viewer.person.id)
        self._backend, self._viewer, self._admin = backend, viewer, viewer.person.id
        self._agents = backend.services.responder.agents
        # The profiles whose data this admin could read anyway, their own first.
        covered = [name for name, each in self._agents.items() if viewer.may_see(each.rights)]
        self.profiles = sorted(covered, key=lambda name: name != viewer.profile)
        self.covers_all = len(covered) == len(self._agents)

    async def records(self, ids: Sequence[str]) -> list[AuditRecord]:
        """Without the tool calls and the raters' reasons, where this admin may not read those."""
        return [
            each if each.entry.profile in self.profiles else _without_details(each)
            for each in await self._backend.audit.get(ids)
        ]

    async def case(self, id: str) -> OverseenQuestion | None:
        backend = self._backend
        if not (found := await self.records([id])):
            return None
        record, given = found[0], await backend.answers.get(id)
        entry = record.entry
        bare = _without_details(record)
        if entry.outcome == "command" and not entry.calls:
            return OverseenQuestion(bare)  # the reply to `console` is someone's sign-in link
        if entry.profile is None:  # it was refused, and nothing was read
            return OverseenQuestion(bare)
        if not (self._viewer.may_see(given.rights) if given else entry.profile in self.profiles):
            return OverseenQuestion(bare, withheld=_NOT_COVERED)
        if entry.user != self._admin:
            rights = given.rights if given else self._agents[entry.profile].rights
            results = (*given.answer.results, *given.answer.recalled) if given else ()
            read_files = any(step.files for each in results for step in each.chain())
            # A scheduled run's only material is its own headline.
            if given and given.answer.with_material and not entry.schedule:
                read_files = True
            if read_files or await backend.services.responder.files.exist(entry.thread, rights):
                return OverseenQuestion(bare, withheld=_HAS_FILES)
        if not given:
            return OverseenQuestion(record)
        turns = (await backend.answers.turns_up_to(given))[-_MOST_EARLIER - 1 : -1]
        return OverseenQuestion(record, given.answer, earlier=tuple(t.question for t in turns))

    async def reviewed(self) -> list[str]:
        ids = await self._backend.redis.zrange(_REVIEWED, 0, -1)
        return [id.decode() for id in cast(list[bytes], ids)]

    async def mark_reviewed(self, id: str, done: bool = True) -> None:
        oldest = self._backend.audit.oldest
        async with self._backend.redis.pipeline() as pipe:
            pipe.zadd(_REVIEWED, {id: time.time()}) if done else pipe.zrem(_REVIEWED, id)
            pipe.zremrangebyscore(_REVIEWED, 0, oldest)
            pipe.expire(_REVIEWED, round(time.time() - oldest) + 1)
            await pipe.execute()

    async def covers(self, request: Request) -> bool:
        """Whether the admin's rights include those of the request's place, as they are now."""
        if self.covers_all or not (sender := self._backend.senders.get(request.platform)):
            return self.covers_all
        try:
            question = request.with_question(audience=await sender.audience(request)).question
            return profile_of(question, self._backend.settings.file) in self.profiles
        except Exception:  # the place has no access now, or its platform does not answer
            return False

    async def checks(self, language: str) -> list[Check]:
        """The doctor's checks. Details may name what a profile hides, so only some get them."""
        checks = await all_checks(self._backend.settings)
        if self.covers_all or self._admin == OPERATOR:  # the operator could run the doctor anyway
            return checks
        unseen = {"found": _FAULT(language), "fix": _ASK_THE_OPERATOR(language)}
        return [each.model_copy(update=unseen) if each.fix else each for each in checks]

    async def metrics(self, profile: str) -> "dict[str, SourceMetric]":
        """None while their sources cannot be reached."""
        self._require(profile)
        with suppress(DatabaseUnavailable):
            return await self._agents[profile].resources.metrics.metrics()
        return {}

    async def documents(self, profile: str) -> list["IndexEntry"]:
        self._require(profile)
        rights = self._agents[profile].rights
        if DOCUMENTS_TOOL in rights.disabled_tools:
            return []
        return await self._backend.services.library.files(rights.documents)

    def knowledge(self, profile: str) -> Knowledge:
        self._require(profile)
        return self._agents[profile].prompt_builder.knowledge

    def sources(self, profile: str) -> list[str]:
        """The sources that the profile may query."""
        agent = self._agents[profile]
        queries = SQL_TOOL in agent.prompt_builder.parameters
        return list(agent.resources.sources.databases) if queries else []

    async def teach(self, profile: str, text: str, replaces: str | None = None) -> bool:
        """Keeps a note. False if the profile will not be given it, since it names hidden data."""
        knowledge, text = self.knowledge(profile), Redactor(self._backend.settings)(text.strip())
        id, admin = note_id(uuid.uuid4().hex), self._admin
        note = Note(id=id, text=text, by=admin, approved_by=admin, replaces=replaces)
        await knowledge.notes.add(note)
        return any(each.id == id for each in await knowledge.readable_notes())

    async def run(self, profile: str, question: str, query: Query) -> QueryResult:
        """Runs an admin's SQL under the profile's guard, and audits it like any question.

        Raises QueryFailed or DatabaseUnavailable.
        """
        self._require(profile)
        started, step = time.monotonic(), Step(node="tools", state="respond", tool=SQL_TOOL)
        facts: dict[str, object] = {"outcome": "failed"}
        try:
            if query.source not in self.sources(profile):
                raise Refused(f"there is no source {query.source} here", "Choose another.")
            source = self._agents[profile].resources.sources.database(query.source).source
            result = (await source.run(query.sql)).result
            facts = {"outcome": "ok", "rows": len(result.rows)}
            return result
        except Refused:
            facts = {"outcome": "refused"}
            raise
        finally:
            seconds, id = time.monotonic() - started, f"web:{uuid.uuid4().hex}"
            facts |= {"input": query.sql, "source": query.source, "seconds": seconds}
            await self._backend.audit.record(
                Question(id=id, thread_id=id, asker=self._admin, place=self._admin, text=question),
                Answer(text=""),
                profile=profile,
                outcome="command",
                seconds=seconds,
                steps=[step.model_copy(update=facts)],
            )

    async def verify(self, profile: str, question: str, query: Query, replaces: str = "") -> None:
        """`replaces` is the question as it was worded before."""
        store = await self.knowledge(profile).verified()
        await store.save(question, query, self._admin)
        if replaces and wording_of(replaces) != wording_of(question):
            await store.withdraw(replaces)

    def _require(self, profile: str) -> None:
        if profile not in self.profiles:
            raise PermissionError(profile)
