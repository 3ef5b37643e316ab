"""One person's conversation on the page: asking, pressing buttons, and reading it back."""

from collections.abc import Sequence
from typing import NamedTuple

from bots import notices
from bots.platform import DECISIONS, OPTIONS, Action, Attachment, Reply
from bots.web.person import WebAddress
from bots.web.transcripts import Asked, TranscriptTurn
from config.messages import Message
from docmind.service.chat_commands import command_in
from docmind.web.backend import Backend, Viewer
from graph.answer import Answer
from graph.language import language_of

_LOST = Message("This question was lost before it could be answered. Please ask again.")


class Exchange(NamedTuple):
    """A turn as the page shows it."""

    asked: Asked
    answer: Answer | None  # with its rows; None while it is being worked on
    rating: str | None = None
    decided: str | None = None
    expired: bool = False  # only the text is still kept, so its buttons would do nothing


class Conversation:
    """One conversation. It is looked up under the viewer's id, so its key is useless to others."""

    def __init__(self, backend: Backend, viewer: Viewer, key: str) -> None:
        self.key = key
        self._backend, self._viewer, self._person = backend, viewer, viewer.person
        self._transcripts = backend.transcripts
        self._address = WebAddress(owner=viewer.person.id, key=key)

    async def ask(self, text: str, files: Sequence[Attachment] = ()) -> None:
        request = await self._backend.gateway.request(self._person, self.key, text, files)
        if (command := command_in(request.question)) and command.verb == "forget":
            await self._transcripts.erase(self._address)
        await self._backend.gateway.submit(request)

    async def press(self, action: Action, question_id: str) -> Reply:
        reply = await self._backend.ingress.press(action, question_id, self._person.id)
        if action in (Action.UP, Action.DOWN):
            await self._transcripts.mark(self._address, question_id, "rating", action.value)
        if action in DECISIONS:
            await self._show_decision(action, question_id, reply)
        return reply

    async def exchanges(self, most: int) -> tuple[list[Exchange], int]:
        """The latest turns, and how many came before them."""
        turns = await self._transcripts.turns(self._address)
        return [await self._exchange(turn) for turn in turns[-most:]], max(len(turns) - most, 0)

    async def progress(self, question_id: str) -> str | None:
        """The status line, which may be empty. None once there is nothing more to wait for."""
        if await self._backend.inbox.waiting(question_id) is None:
            return None
        return await self._transcripts.status(question_id)

    async def _exchange(self, turn: TranscriptTurn) -> Exchange:
        asked, posted, rating, decided = turn
        if posted is None:
            if await self._backend.inbox.waiting(asked.id):
                return Exchange(asked, None)
            # The answer may have been posted between the two look-ups.
            again = await self._transcripts.turns(self._address)
            posted = next((each.answer for each in again if each.asked.id == asked.id), None)
            language = self._backend.settings.file.language or language_of(asked.text)
            posted = posted or Answer.failure(_LOST(language), language)
        if not (posted.steps and (given := await self._backend.answers.get(asked.id))):
            return Exchange(asked, posted, rating, decided, expired=bool(posted.steps))
        if not self._viewer.may_see(given.rights):
            language = posted.language
            return Exchange(asked, Answer.failure(notices.RIGHTS_NARROWED(language), language))
        return Exchange(asked, given.answer, rating, decided)

    async def _show_decision(self, action: Action, question_id: str, reply: Reply) -> None:
        """Adds the yes, no or choice to the page now, and not only when a worker takes it."""
        if (given := await self._backend.answers.get(question_id)) is None:
            return
        request, user = given.request, self._person.id
        if action in OPTIONS:
            follow_up = request.with_choice(user, "")
        elif given.answer.pause:
            follow_up = request.with_decision(given.answer, user, True)
        else:  # a note, which is kept at once
            await self._transcripts.mark(self._address, question_id, "decided", reply.text)
            return
        if waiting := await self._backend.inbox.waiting(follow_up.question.id):
            await self._transcripts.add_question(waiting)
