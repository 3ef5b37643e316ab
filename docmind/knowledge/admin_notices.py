"""Tells the admins of a proposed note or of a wrong answer, each in a direct message.

A notice goes through the inbox like a question. It is therefore posted exactly once, by any worker,
and under the rights that the admin's direct messages have at that moment.
"""

import hashlib
import time

from redis.asyncio import Redis

from bots.platform import Request
from config.access import Rights
from config.messages import Message
from config.settings import Settings
from docmind.audit.names import Names
from docmind.platforms import enabled
from docmind.queue.inbox import Inbox
from graph.answer import Answer, Proposal
from graph.question import AdminNotice, Question
from tools.text import code, fence, shorten

_MOST_SQL_CHARS = 1000  # Show SQL, under the answer, has all of it

_PROPOSED = Message("{by} proposes that I remember this in {place}:")
_REPLACES = Message("It would replace note `{id}`:")
_IN_PROFILE = Message("It would apply wherever the profile {profile} does.")
_RATED_DOWN = Message("{by} says that an answer in {place} was wrong:")
_QUESTION = Message("The question:")
_SQL = Message("The SQL:")
_EXPORT = Message("`docmind export-cases` makes a case of it for `docmind eval`.")
_PROPOSED_UNSEEN = Message(
    "A note was proposed in a place that has rights which this conversation lacks. To decide it, "
    "send `notes` in a place of the profile {profile}."
)
_RATED_DOWN_UNSEEN = Message(
    "Someone said what was wrong with an answer in the profile {profile}, which has rights that "
    "this conversation lacks. Whoever runs DocMind can read it with `docmind audit --rating down "
    "--json`."
)


class AdminNotices:
    """Queues a notice for each admin whose platform is set up and has direct messages."""

    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._inbox = Inbox(redis, settings)
        self._names = Names(redis, settings)
        platforms = {each.name for each in enabled(settings) if each.opens_direct_messages}
        admins = dict.fromkeys(settings.file.access.admins)
        self._admins = [each for each in admins if each.partition(":")[0] in platforms]

    async def send(self, subject: str, notice: AdminNotice) -> None:
        """Safe to repeat: each admin hears of one `subject` once."""
        names = await self._names.of([notice.by])
        notice = notice.model_copy(update={"name": names.get(notice.by, "")})
        for admin in self._admins:
            name = hashlib.sha256(f"{admin} {subject}".encode(errors="replace")).hexdigest()[:32]
            question = Question(
                id=f"notice:{name}",
                thread_id=f"notices:{admin}",  # until the sender has opened the direct message
                asker=admin,
                place=admin,
                text="",
                direct=True,
                notice=notice,
            )
            platform = admin.partition(":")[0]
            await self._inbox.submit(
                Request(
                    platform=platform,
                    question=question,
                    asked_at=time.time(),
                    address={},
                    threadless=True,
                )
            )


def notice_answer(notice: AdminNotice, readers: Rights | None) -> Answer:
    """What is posted to a place with the rights `readers`, or with no access at all."""
    language, profile = notice.language, code(notice.profile or "-")
    if readers is None or not readers.shows(notice.rights):
        unseen = _PROPOSED_UNSEEN if notice.note else _RATED_DOWN_UNSEEN
        return Answer(text=unseen(language, profile=profile), language=language)
    heading = _PROPOSED if notice.note else _RATED_DOWN
    by = f"{code(notice.name)} ({code(notice.by)})" if notice.name else code(notice.by)
    lines = [heading(language, by=by, place=code(notice.place)), fence(notice.text)]
    if notice.note:
        if notice.replaces:
            lines += [_REPLACES(language, id=notice.replaces), fence(notice.replaced_text)]
        if notice.profile:
            lines.append(_IN_PROFILE(language, profile=profile))
        proposal = Proposal(profile=notice.profile, id=notice.note)
        return Answer(text="\n".join(lines), language=language, proposal=proposal)
    lines += [_QUESTION(language), fence("\n".join(notice.questions))]
    if notice.sql:
        lines += [_SQL(language), *(fence(shorten(sql, _MOST_SQL_CHARS)) for sql in notice.sql)]
    return Answer(text="\n".join([*lines, _EXPORT(language)]), language=language)
