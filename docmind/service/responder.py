"""Gives a question its one answer: a command's, a refusal, or the agent's."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from redis.exceptions import RedisError

from bots import notices
from bots.platform import Request
from config.messages import Message
from config.records import NewerFormatError
from config.settings import Settings
from docmind.audit.entry import Outcome
from docmind.audit.log import AuditLog
from docmind.queue.leases import Lease, LeaseLost
from docmind.service.chat_commands import Commands, command_in
from docmind.service.profile_agent import ProfileAgent
from docmind.service.profile_choice import AccessDenied, profile_of
from docmind.service.thread_files import FileSource, Reading, ThreadFiles
from docmind.service.token_budget import Budget
from docmind.storage.answers import AnswerStore
from docmind.storage.schedules import aside
from graph.answer import Answer, Step
from graph.question import Question
from graph.state import Watcher
from tools.registry import DOCUMENTS_TOOL

log = logging.getLogger(__name__)

_FILES_OFF = Message(
    "I do not read files here, because documents are turned off. Paste the part that matters."
)


@dataclass(frozen=True)
class Attempt:
    """One worker's go at a request."""

    request: Request
    lease: Lease
    steps: list[Step] = field(default_factory=list)  # so far, for when there is no answer
    started: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Responder:
    settings: Settings
    agents: Mapping[str, ProfileAgent]  # by profile
    commands: Commands
    answers: AnswerStore
    audit: AuditLog
    budget: Budget
    files: ThreadFiles

    async def respond(
        self, attempt: Attempt, watcher: Watcher, source: FileSource | None = None
    ) -> Answer:
        """Safe to repeat: it resumes, or returns the answer that was already given."""
        question = attempt.request.question
        language, command = question.language, command_in(question)
        try:
            profile_agent = self.agents[profile_of(question, self.settings.file)]
        except AccessDenied as denial:
            if not (command and command.erases):  # what is stored can always be erased
                return await self.refuse(attempt, str(denial))
            profile_agent = self.agents[""]
        if given := await self.answers.get(question.id):
            if profile_agent.rights.shows(given.rights):
                return given.answer
            return Answer.failure(notices.RIGHTS_NARROWED(language), language)
        if question.rerun and await profile_agent.agent.is_paused(question.thread_id):
            request = attempt.request.with_question(thread_id=aside(question.thread_id))
            attempt = replace(attempt, request=request)
        try:
            answer = await self._with_files(attempt, profile_agent, watcher, source)
        except (RedisError, LeaseLost, NewerFormatError):
            raise
        except Exception:
            log.exception("the turn failed")
            answer = Answer.failure(notices.BROKE(language, id=question.id), language)
        await attempt.lease.check()
        return await self.settle(attempt, answer, _outcome(question, answer))

    async def refuse(self, attempt: Attempt, why: str) -> Answer:
        refusal = Answer.failure(why, attempt.request.question.language)
        await self.record(attempt, refusal, "refused")
        return refusal

    async def settle(self, attempt: Attempt, answer: Answer, outcome: Outcome) -> Answer:
        """Records the answer, and returns the one that stands: the question may have had one."""
        profile = await self.record(attempt, answer, outcome)
        return await self.answers.put(attempt.request, answer, self.agents[profile or ""].rights)

    async def record(self, attempt: Attempt, answer: Answer, outcome: Outcome) -> str | None:
        question = attempt.request.question
        try:
            profile = profile_of(question, self.settings.file)
        except AccessDenied:
            profile = None
        steps = list(answer.steps) or attempt.steps
        # What came before a yes or no is in the record of the question that paused.
        since = max((n for n, step in enumerate(steps) if step.node == "confirm"), default=0)
        seconds = time.monotonic() - attempt.started
        await self.audit.record(
            question, answer, profile=profile, outcome=outcome, seconds=seconds, steps=steps[since:]
        )
        return profile

    async def skips(self, attempt: Attempt) -> bool:
        """Whether a scheduled run posts nothing: its place has no access, or it waits for rows."""
        question = attempt.request.question
        try:
            profile_agent = self.agents[profile_of(question, self.settings.file)]
        except AccessDenied as denial:
            log.warning("a scheduled run is left out: %s", denial)
            await self.refuse(attempt, str(denial))
            return True
        rerun = question.rerun
        if not (rerun and rerun.only_with_rows and await profile_agent.finds_nothing(rerun)):
            return False
        await self.record(attempt, Answer(text=""), "skipped")
        return True

    async def _with_files(
        self,
        attempt: Attempt,
        profile_agent: ProfileAgent,
        watcher: Watcher,
        source: FileSource | None,
    ) -> Answer:
        """Reads the question's files first, and puts what went wrong ahead of the answer."""
        question, reading = attempt.request.question, Reading()
        language, command = question.language, command_in(question)
        await self.files.keep(question.thread_id)
        if source and question.files and not (command and command.erases):
            if DOCUMENTS_TOOL in profile_agent.prompt_builder.parameters:
                reading = await self.files.read(question, source, attempt.lease)
            else:
                reading = Reading(notices=(_FILES_OFF(language),))
        if question.files and not (question.text or question.quoted):
            answer = Answer(text=reading.receipt(language), language=language)
        elif command:
            answer = await self.commands.obey(command, question, profile_agent, attempt.lease)
        else:
            with_files = bool(question.files) or await self.files.exist(question.thread_id)
            asked = question.model_copy(update={"files": reading.read, "with_files": with_files})
            answer = await self._work_out(asked, attempt, profile_agent, watcher)
        text = "\n\n".join(filter(None, [*reading.notices, answer.text]))
        return answer.model_copy(update={"text": text})

    async def _work_out(
        self, question: Question, attempt: Attempt, profile_agent: ProfileAgent, watcher: Watcher
    ) -> Answer:
        language = question.language
        if len(question.text) > (limit := self.settings.docmind_max_question_chars):
            return await self.refuse(attempt, notices.TOO_LONG(language, limit=limit))
        if question.typed and (refusal := await self.budget.refusal(language)):
            return await self.refuse(attempt, refusal)

        async def on_step(step: Step) -> None:
            attempt.steps.append(step)
            await self.budget.spend(step.tokens_in + step.tokens_out)
            await watcher.on_step(step)

        watching = replace(watcher, on_step=on_step)
        answer = await profile_agent.agent.answer(question, watching, attempt.lease.check)
        sound = answer.is_repeatable and not question.rerun
        offer = bool(self.settings.file.access.admins) and (sound or answer.verified)
        return answer.model_copy(update={"offer_to_verify": offer})


def _outcome(question: Question, answer: Answer) -> Outcome:
    if answer.error:
        return "error"
    if answer.pause:
        return "paused"
    if question.decision and not question.decision.yes:
        return "cancelled"
    return "answered" if answer.steps else "command"
