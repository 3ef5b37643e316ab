"""The entry point for gateways."""

import logging
import time
from collections.abc import Mapping

from redis.asyncio import Redis

from bots import notices
from bots.buttons import csv_reply, excel_reply, sql_reply, steps_reply
from bots.platform import OPTIONS, Action, Reply, Request, Sender, Thread
from config.live import live_file
from config.messages import Language, Message
from config.settings import Settings
from docmind.knowledge.teaching import ALREADY_DECIDED, NOT_YOURS_TO_DECIDE, Teaching
from docmind.queue.dispatch import Dispatcher
from docmind.queue.inbox import Inbox
from docmind.service.profile_choice import AccessDenied, profile_of
from docmind.storage.answers import Answered, AnswerStore
from docmind.storage.threads import Threads
from docmind.telemetry.logs import about
from docmind.telemetry.tracer import Tracer
from graph.notices import NOT_WAITING
from tools.results import ResultStore

log = logging.getLogger(__name__)

_NOT_YOURS_TO_CHOOSE = Message(
    "These choices are for the person who asked. You can type your own reply in the thread."
)
_GOING_AHEAD = Message("Going ahead…")
_CANCELLING = Message("Cancelling…")
_STOPPING = Message("Stopping…")
_NOT_YOURS_TO_STOP = Message("Only the person who asked can stop this.")
_ALREADY_DONE = Message("This question is already finished.")


class RedisIngress:
    """Queues a gateway's questions in Redis, and answers presses of its buttons."""

    def __init__(
        self,
        settings: Settings,
        redis: Redis,
        inbox: Inbox,
        dispatcher: Dispatcher,
        senders: Mapping[str, Sender],
        tracer: Tracer,
    ) -> None:
        self._tracer = tracer
        self._settings = settings
        self._dispatcher = dispatcher
        self._senders = senders
        self._inbox = inbox
        self._threads = Threads(redis)
        results = ResultStore(redis, settings.result_seconds)
        self._answers = AnswerStore(redis, results, settings.result_seconds)
        self._teaching = Teaching(settings, redis, self._answers, live_file(settings))

    async def submit(self, request: Request) -> bool:
        question = request.question
        if not question.decision:  # a yes or no continues the trace of the question that paused
            request = request.model_copy(update={"traceparent": ""})
        with self._tracer.trace("receive", "PRODUCER", request) as span, self._dispatcher.storing():
            traced = request.model_copy(update={"traceparent": span.traceparent})
            stored = await self._inbox.submit(traced)
            if not stored.new:
                span.discard()
        if stored.queue:  # should this process die first, the workers' sweep finds it
            self._dispatcher.enqueue(stored.queue, question.id)
        if stored.new:
            facts = {"thread_id": question.thread_id, "asker": question.asker}
            if self._settings.docmind_log_questions:
                facts["text"] = question.text
            with about(question.id):
                log.info("received", extra=facts)
        return stored.new

    async def thread(self, thread_id: str) -> Thread | None:
        return await self._threads.get(thread_id)

    async def press(self, action: Action, question_id: str, user: str) -> Reply:
        given = await self._answers.get(question_id)
        if action == Action.STOP:
            fixed = self._settings.file.language
            request = None if given else await self._inbox.waiting(question_id)
            if request is None:
                return _say(_ALREADY_DONE, given.answer.language if given else fixed or "en")
            return await self._stop(await self._answers.with_language(request, fixed), user)
        if given is None:
            return self._expired()
        answer, language, teaching = given.answer, given.answer.language, self._teaching
        if (profile := await self._profile_showing(given)) is None:
            return _say(notices.RIGHTS_NARROWED, language)
        match action:
            case Action.SQL:
                return sql_reply(answer)
            case Action.STEPS:
                return steps_reply(answer)
            case Action.CSV:
                return await csv_reply(answer)
            case Action.EXCEL:
                return await excel_reply(answer)
            case Action.UP | Action.DOWN:
                return await teaching.rate(given, user, up=action == Action.UP)
            case Action.VERIFY:
                return await teaching.verify(given, profile, user)
            case Action.WITHDRAW:
                return await teaching.withdraw(given, profile, user)
            case Action.CONFIRM | Action.CANCEL if answer.note:
                return await teaching.confirm_note(given, profile, user, action == Action.CONFIRM)
            case Action.ACCEPT | Action.REJECT:
                assert answer.proposal
                outcome = await teaching.decide(answer.proposal, user, action == Action.ACCEPT)
                text, decided = outcome(language), teaching.is_admin(user)
                return Reply(text=text, language=language, ends_pause=decided)
            case Action.RUN | Action.CONFIRM | Action.CANCEL:
                if user not in (given.request.question.asker, *self._settings.file.access.admins):
                    return _say(NOT_YOURS_TO_DECIDE, language)
                outcome = await self._decide(given, user, action != Action.CANCEL)
                return Reply(text=outcome(language), language=language, ends_pause=True)
            case _:
                return await self._choose(given, user, OPTIONS.index(action))

    async def submit_form(self, action: Action, question_id: str, user: str, text: str) -> Reply:
        if (given := await self._answers.get(question_id)) is None:
            return self._expired()
        if (profile := await self._profile_showing(given)) is None:
            return _say(notices.RIGHTS_NARROWED, given.answer.language)
        take = self._teaching.verify if action == Action.VERIFY else self._teaching.give_reason
        return await take(given, profile, user, text)

    def _expired(self) -> Reply:
        """The answer's language expired with it."""
        if language := self._settings.file.language:
            return _say(notices.EXPIRED, language)
        return Reply(text="\n".join(notices.EXPIRED.in_every_language()))

    async def _profile_showing(self, given: Answered) -> str | None:
        """The place's current profile, or None if that may not see this answer."""
        request, file = given.request, self._settings.file
        audience = await self._senders[request.platform].audience(request)
        try:
            profile = profile_of(request.with_question(audience=audience).question, file)
        except AccessDenied:
            return None
        return profile if file.rights(profile).shows(given.rights) else None

    async def _decide(self, given: Answered, user: str, yes: bool) -> Message:
        request, pause = given.request, given.answer.pause
        if not (pause and time.time() < pause.until and await self._answers.is_latest(request)):
            return NOT_WAITING
        if not await self.submit(request.with_decision(given.answer, user, yes)):
            return ALREADY_DECIDED
        return _GOING_AHEAD if yes else _CANCELLING

    async def _choose(self, given: Answered, user: str, option: int) -> Reply:
        request, answer = given.request, given.answer
        if user != request.question.asker and not self._settings.file.access.is_admin(user):
            return _say(_NOT_YOURS_TO_CHOOSE, answer.language)
        if option >= len(answer.options) or not await self._answers.is_latest(request):
            return _say(NOT_WAITING, answer.language)
        if not await self.submit(request.with_choice(user, answer.options[option])):
            return _say(ALREADY_DECIDED, answer.language)
        return Reply(text=_GOING_AHEAD(answer.language), language=answer.language, ends_pause=True)

    async def _stop(self, request: Request, user: str) -> Reply:
        question = request.question
        if user != question.asker:
            return _say(_NOT_YOURS_TO_STOP, question.language)
        await self._inbox.stop(question.id)
        return _say(_STOPPING, question.language)


def _say(phrase: Message, language: Language) -> Reply:
    return Reply(text=phrase(language), language=language)
