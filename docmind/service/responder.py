"""Gives a question its one answer: a command's, a refusal, or the agent's."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from redis.asyncio.client import Pipeline
from redis.exceptions import RedisError

from bots import notices
from bots.platform import Request
from config.records import NewerFormatError
from config.settings import Settings
from docmind.audit.log import AuditLog
from docmind.audit.outcome import Outcome
from docmind.knowledge.admin_notices import notice_answer
from docmind.queue.leases import Lease, LeaseLost
from docmind.service.chat_commands import Command, Commands, command_in
from docmind.service.profile_agent import ProfileAgent
from docmind.service.profile_choice import AccessDenied, profile_of
from docmind.service.thread_files import FileSource, FilesRead, Reader, ThreadFiles
from docmind.service.token_budget import Budget
from docmind.storage.answers import AnswerStore
from docmind.storage.schedules import side_thread_id
from graph.answer import Answer, Step
from graph.knowledge.verified import can_be_verified
from graph.question import Question
from graph.state import TurnContext
from tools.registry import DOCUMENTS_TOOL, SQL_TOOL
from tools.tracing import current_span

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    """One worker's attempt at a request, with its profile and command already resolved."""

    request: Request
    lease: Lease
    command: Command | None
    profile: str | None = None  # None if the place has no access
    denial: str | None = None  # then this tells the asker why
    steps: list[Step] = field(default_factory=list)  # for the audit log, if no answer comes
    to_prune: set[str] = field(default_factory=set)  # the threads in which the graph has run
    started: float = field(default_factory=time.monotonic)

    @property
    def erases(self) -> bool:
        return bool(self.command and self.command.erases)


@dataclass(frozen=True)
class Responder:
    """Answers and audits questions for the queue's Handler and the terminal. It posts nothing."""

    settings: Settings
    agents: Mapping[str, ProfileAgent]  # by profile
    commands: Commands
    answers: AnswerStore
    audit: AuditLog
    budget: Budget
    files: ThreadFiles

    async def with_language(self, request: Request) -> Request:
        """Adds what decides the request's language. Call it before any message is written."""
        return await self.answers.with_language(request, self.settings.file.language)

    def begin(self, request: Request, lease: Lease) -> Attempt:
        """Resolves the request's command and profile. Every other method takes the result."""
        command = command_in(request.question)
        try:
            return Attempt(
                request, lease, command, profile_of(request.question, self.settings.file)
            )
        except AccessDenied as denial:
            return Attempt(request, lease, command, denial=str(denial))

    async def respond(
        self, attempt: Attempt, context: TurnContext, source: FileSource | None = None
    ) -> Answer:
        """Safe to repeat: it resumes, or returns the answer that was already given."""
        question, profile_agent = attempt.request.question, self._agent(attempt)
        language = question.language
        if notice := question.notice:  # nobody asked anything, so there is nothing to audit
            told = notice_answer(notice, None if attempt.denial else profile_agent.rights)
            if told.proposal:  # for its buttons
                await self.answers.put(attempt.request, told, notice.rights)
            return told
        # What is stored can always be erased, and an admin needs no right to data to oversee.
        oversees = attempt.command == Command("console") and not question.files
        oversees = oversees and self.settings.file.access.is_admin(question.asker)
        if attempt.denial and not (attempt.erases or oversees):
            return await self.refuse(attempt, attempt.denial)
        if given := await self.answers.get(question.id):
            if profile_agent.rights.shows(given.rights):
                return given.answer
            return Answer.failure(notices.RIGHTS_NARROWED(language), language)
        found = question.rerun.found if question.rerun else None
        if found and not profile_agent.rights.shows(found.rights):
            return await self.refuse(attempt, notices.RIGHTS_NARROWED(language))
        if question.rerun and await profile_agent.agent.is_paused(question.thread_id):
            request = attempt.request.with_question(thread_id=side_thread_id(question.thread_id))
            attempt = replace(attempt, request=request)
        try:
            answer = await self._answer(attempt, context, source)
        except (RedisError, LeaseLost, NewerFormatError):
            raise
        except Exception:
            log.exception("the turn failed")
            answer = Answer.failure(notices.BROKE(language, id=question.id), language)
        await attempt.lease.check()
        return await self.save(attempt, answer, _outcome(question, answer))

    async def refuse(self, attempt: Attempt, why: str) -> Answer:
        refusal = Answer.failure(why, attempt.request.question.language)
        await self.record(attempt, refusal, "refused")
        return refusal

    async def save(self, attempt: Attempt, answer: Answer, outcome: Outcome) -> Answer:
        """Audits and stores the answer. If the question already has one, returns that instead."""
        audit = partial(self.record, attempt, answer, outcome)
        return await self.answers.put(attempt.request, answer, self._agent(attempt).rights, audit)

    async def record(
        self, attempt: Attempt, answer: Answer, outcome: Outcome, within: Pipeline | None = None
    ) -> None:
        """Writes the question's audit record, unless it has one."""
        question, profile = attempt.request.question, attempt.profile
        steps = list(answer.steps) or attempt.steps
        # What came before a yes or no is in the record of the question that paused.
        since = max((n for n, step in enumerate(steps) if step.node == "confirm"), default=0)
        seconds = time.monotonic() - attempt.started
        current_span().set({"docmind.outcome": outcome, "docmind.profile": profile})
        await self.audit.record(
            question,
            answer,
            profile=profile,
            outcome=outcome,
            seconds=seconds,
            steps=steps[since:],
            within=within,
        )

    async def record_undelivered(self, attempt: Attempt) -> None:
        await self.record(attempt, Answer(text=""), "error")
        await self.audit.undelivered(attempt.request.question.id)

    async def prune(self, attempt: Attempt) -> None:
        """Deletes the turn's old checkpoints. This can wait until the answer is posted."""
        for thread_id in attempt.to_prune:
            await self._agent(attempt).agent.prune(thread_id)

    def _agent(self, attempt: Attempt) -> ProfileAgent:
        return self.agents[attempt.profile or ""]

    async def _answer(
        self, attempt: Attempt, context: TurnContext, source: FileSource | None
    ) -> Answer:
        """Reads the question's files first, and puts what went wrong ahead of the answer."""
        question, reading = attempt.request.question, FilesRead()
        language, command, profile_agent = question.language, attempt.command, self._agent(attempt)
        rights, offered = profile_agent.rights, profile_agent.prompt_builder.parameters
        reader = Reader(rights, tables=SQL_TOOL in offered, documents=DOCUMENTS_TOOL in offered)
        had_files = await self.files.keep(question.thread_id, rights)
        if source and question.files and not attempt.erases:
            reading = await self.files.read(question, source, attempt.lease, reader)
        if question.files and not (question.text or question.quoted):
            answer = Answer(text=reading.receipt(language), language=language)
        elif command:
            answer = await self.commands.run(command, attempt.request, profile_agent, attempt.lease)
        else:
            with_files = bool(question.files) or had_files
            asked = question.model_copy(update={"files": reading.read, "with_files": with_files})
            asked = await self.files.read_pasted(asked, attempt.lease, reader)
            answer = await self._ask_agent(asked, attempt, context)
        text = "\n\n".join(filter(None, [*reading.notices, answer.text]))
        return answer.model_copy(update={"text": text})

    async def _ask_agent(
        self, question: Question, attempt: Attempt, context: TurnContext
    ) -> Answer:
        language = question.language
        if len(question.text) > (limit := self.settings.docmind_max_question_chars):
            return await self.refuse(attempt, notices.TOO_LONG(language, limit=limit))
        is_new = question.typed or question.chosen
        if is_new and (refusal := await self.budget.refusal(language)):
            return await self.refuse(attempt, refusal)

        async def on_step(step: Step) -> None:
            attempt.steps.append(step)
            await self.budget.spend(step.tokens_in + step.tokens_out)
            await context.on_step(step)

        answer = await self._agent(attempt).agent.answer(
            question, replace(context, on_step=on_step), attempt.lease.check, prune=False
        )
        if answer.steps:
            attempt.to_prune.add(question.thread_id)
        savable = answer.verified or (not question.rerun and can_be_verified(answer))
        access = self.settings.file.access
        offer = savable and (bool(access.admins) or access.is_admin(question.asker))
        return answer.model_copy(update={"offer_to_verify": offer})


def _outcome(question: Question, answer: Answer) -> Outcome:
    if answer.error:
        return "error"
    if answer.pause:
        return "paused"
    if question.decision and not question.decision.yes:
        return "cancelled"
    if answer.unanswerable:
        return "unanswerable"
    return "answered" if answer.steps else "command"
