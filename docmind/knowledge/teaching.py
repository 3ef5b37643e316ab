"""What a person's press, form or command changes in the bot's knowledge, and who may do it."""

import logging

from redis.asyncio import Redis

from bots import notices
from bots.platform import Form, Reply
from bots.rendering.text import printable
from config.file import ConfigFile
from config.messages import Message
from config.reloading import Reloading
from config.secrets import Redactor
from config.settings import Settings
from docmind.audit.entry import Rating
from docmind.audit.log import AuditLog
from docmind.knowledge.admin_notices import AdminNotices
from docmind.storage.answers import Answered, AnswerStore
from docmind.telemetry.logs import about
from graph.answer import Proposal
from graph.knowledge.notes import Note, NoteStore
from graph.knowledge.verified import NotRepeatable, VerifiedStore, query_to_verify
from graph.question import TERMINAL, AdminNotice
from tools.text import fence, shorten

log = logging.getLogger(__name__)

_MOST_CHARS = 1000  # of a reason or a question
_MOST_TURNS = 4  # of the questions that lead up to an answer

_KEPT = Message("Kept as note `{id}`. `notes` lists the notes, and `notes remove {id}` ends it.")
_KEPT_INSTEAD = Message("Kept as note `{id}`, which replaces note `{old}`.")
_PROPOSED = Message(
    "Proposed to the admins as note `{id}`. It applies once one of them accepts it."
)
_NO_ADMINS = Message(
    "Proposed as note `{id}`, but there is no admin to accept it. Whoever runs DocMind can name "
    "some in `access.admins`, or send `notes accept {id}` in the terminal."
)
_NOT_KEPT = Message("Nothing was kept.")
_REJECTED = Message("Note `{id}` is rejected.")
ALREADY_DECIDED = Message("This has already been decided.")
NOT_YOURS_TO_DECIDE = Message("Only the person who asked, or an admin, can decide this.")
_ADMINS_DECIDE = Message("Only an admin can accept or reject a note.")

_THANKS = Message("Thanks, noted.")
_REASON_KEPT = Message("Thanks. The admins can see your reason, with the question and its SQL.")
_WHAT_WAS_WRONG = (
    Message("What was wrong?"),
    Message("It goes to the admins, with the SQL"),
    Message("To say what was wrong, send `feedback: YOUR REASON` in this thread."),
)

_ADMINS_VERIFY = Message("Only an admin can change which answers are verified.")
_STANDING_ALONE = (
    Message("Save as verified"),
    Message("The question, worded to stand alone"),
    Message("To save it, send `save as verified: QUESTION` in this thread."),
)
_IS_FOLLOW_UP = Message("This is a follow-up, so it needs a question that stands alone.")
_SAVED = Message("Saved. From now on this question runs this SQL, with no model call:")
_WITHDRAWN = Message("This question is no longer verified.")
_VERIFIED_IN_FILE = Message("This question is verified in docmind.toml. Remove it there.")


class Teaching:
    """The same rules for the chat platforms, the terminal and the web page.

    The caller has checked that `profile` is that of the answer's place, and may still see it.
    """

    def __init__(
        self, settings: Settings, redis: Redis, answers: AnswerStore, file: Reloading[ConfigFile]
    ) -> None:
        self._redis = redis
        self._answers = answers
        self._file = file
        self._access = settings.file.access
        self._audit = AuditLog(redis, settings)
        self._notices = AdminNotices(settings, redis)
        self._redact = Redactor(settings)

    def is_admin(self, user: str) -> bool:
        return user == TERMINAL or self._access.is_admin(user)

    async def confirm_note(self, given: Answered, profile: str, user: str, yes: bool) -> Reply:
        """An admin's yes applies the answer's note. Anyone else's makes a proposal."""
        offered, question = given.answer.note, given.request.question
        assert offered
        notes, admin = NoteStore(self._redis, profile), self.is_admin(user)
        if not yes:
            if not (admin or user == question.asker):
                return _say(NOT_YOURS_TO_DECIDE, given)
            return _say(_NOT_KEPT if await notes.decline(offered.id) else ALREADY_DECIDED, given)
        note = Note(
            id=offered.id,
            text=offered.text,
            by=question.asker,
            thread=question.thread_id,
            replaces=offered.replaces,
            approved_by=user if admin else None,
        )
        new = await notes.add(note)
        if admin:
            kept = note if new else await notes.accept(note.id, user)
            return _say(_kept(kept) if kept else ALREADY_DECIDED, given)
        stored = await notes.get(note.id)
        if not stored or stored.approved_by:
            return _say(ALREADY_DECIDED, given)
        # Also on a second press, in case the first one stored the note and got no further.
        notice = self._notice(given, profile, question.asker, note.text).model_copy(
            update={"note": note.id, **offered.model_dump(include={"replaces", "replaced_text"})}
        )
        await self._notices.send(f"note {note.id}", notice)
        return _say(
            (_PROPOSED if self._access.admins else _NO_ADMINS).with_fields(id=note.id), given
        )

    async def decide(self, proposal: Proposal, user: str, accept: bool) -> Message:
        if not self.is_admin(user):
            return _ADMINS_DECIDE
        notes = NoteStore(self._redis, proposal.profile)
        note = await (notes.accept(proposal.id, user) if accept else notes.reject(proposal.id))
        if note is None:
            return ALREADY_DECIDED
        return _kept(note) if accept else _REJECTED.with_fields(id=note.id)

    async def rate(self, given: Answered, user: str, up: bool) -> Reply:
        """A 👎 counts at once, and comes with a form that asks for the reason."""
        await self._store_rating(given, user, up)
        return _say(_THANKS, given, None if up else _form(_WHAT_WAS_WRONG, given))

    async def give_reason(self, given: Answered, profile: str, user: str, reason: str) -> Reply:
        reason, answer = shorten(self._redact(printable(reason)).strip(), _MOST_CHARS), given.answer
        await self._store_rating(given, user, False, reason)
        if not reason:
            return _say(_THANKS, given)
        steps = (
            step.sql for result in answer.results or answer.recalled for step in result.chain()
        )
        turns = (await self._answers.turns_up_to(given))[-_MOST_TURNS:]
        sql = tuple(dict.fromkeys(steps)) or (turns[-1].sql if turns else ())
        notice = self._notice(given, profile, user, reason).model_copy(
            update={"questions": await self._questions(given), "sql": sql}
        )
        await self._notices.send(f"reason {given.request.question.id} {user} {reason}", notice)
        return _say(_REASON_KEPT, given)

    async def verify(self, given: Answered, profile: str, user: str, question: str = "") -> Reply:
        """Saves the answer's query. A follow-up needs `question`, and a form asks for it."""
        answer = given.answer
        if not self.is_admin(user):
            return _say(_ADMINS_VERIFY, given)
        if len(answer.results) < len(answer.result_ids):
            return _say(notices.EXPIRED, given)
        try:
            query = query_to_verify(answer)
        except NotRepeatable as refusal:
            return _say(refusal.phrase, given)
        question = " ".join(printable(question).split())
        if not (question or answer.stands_alone or answer.verified):
            draft = shorten(" ".join(await self._questions(given)), _MOST_CHARS)
            return _say(_IS_FOLLOW_UP, given, _form(_STANDING_ALONE, given, draft))
        question = question or answer.question
        await (await self._verified(profile)).save(question, query, user)
        shown = [question, *(step.sql for step in query.chain())]
        text = "\n".join([_SAVED(answer.language), *map(fence, shown)])
        return Reply(text=text, language=answer.language)

    async def withdraw(self, given: Answered, profile: str, user: str) -> Reply:
        if not self.is_admin(user):
            return _say(_ADMINS_VERIFY, given)
        gone = await (await self._verified(profile)).withdraw(given.answer.question)
        return _say(_WITHDRAWN if gone else _VERIFIED_IN_FILE, given)

    async def _verified(self, profile: str) -> VerifiedStore:
        return VerifiedStore(await self._file.current(), self._redis, profile)

    async def _questions(self, given: Answered) -> tuple[str, ...]:
        """The answer's question, after those that it may follow up."""
        turns = (await self._answers.turns_up_to(given))[-_MOST_TURNS:]
        return tuple(turn.question for turn in turns) or (given.answer.question,)

    async def _store_rating(self, given: Answered, user: str, up: bool, reason: str = "") -> None:
        question_id = given.request.question.id
        rating: Rating = "up" if up else "down"
        await self._answers.rate(question_id, user, rating, reason)
        await self._audit.rate(question_id, user, rating, reason)
        with about(question_id):
            log.info("rated", extra={"rating": rating})

    def _notice(self, given: Answered, profile: str, by: str, text: str) -> AdminNotice:
        return AdminNotice(
            profile=profile,
            # The place's rights now: they cover the answer's, and those of any earlier turn shown.
            rights=self._file.value.rights(profile),
            by=by,
            place=given.request.question.place,
            text=text,
            language=given.answer.language,
        )


def _kept(note: Note) -> Message:
    return (_KEPT_INSTEAD if note.replaces else _KEPT).with_fields(id=note.id, old=note.replaces)


def _form(words: tuple[Message, Message, Message], given: Answered, draft: str = "") -> Form:
    title, label, instead = (each(given.answer.language) for each in words)
    return Form(title=title, label=label, instead=instead, draft=draft, most_chars=_MOST_CHARS)


def _say(phrase: Message, given: Answered, form: Form | None = None) -> Reply:
    return Reply(text=phrase(given.answer.language), language=given.answer.language, form=form)
