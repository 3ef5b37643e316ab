"""What a platform provides, and what it is given.

A Gateway turns events into Requests and hands them to the Ingress. Later, perhaps in another
process, a worker has the platform's Sender prepare the thread and deliver the Answer.
"""

import time
from enum import StrEnum
from typing import ClassVar, Protocol, Self

from bots.post_log import PostLog
from config.checks import Check as Check
from config.records import Frozen, Record
from graph.answer import Answer
from graph.language import Language
from graph.question import Audience, Decision, Question, SharedFile


class Request(Record):
    """A question as it waits in the inbox, with all that is needed to reply to it."""

    platform: str
    question: Question
    asked_at: float  # by the platform's clock; it orders the thread
    address: dict[str, str]  # where to reply, in the platform's own terms
    own_thread: bool = True  # False in a people's thread, where only a mention is answered
    # The thread is not known until Sender.prepare has run, as for a slash command. Meanwhile
    # question.thread_id names a waiting line for the whole channel.
    threadless: bool = False

    @property
    def listens_in(self) -> bool:
        """Whether what people said in the thread before goes with the question."""
        return self.question.typed and not self.own_thread

    def with_question(self, **changes: object) -> Self:
        """With these changes to its question."""
        return self.model_copy(update={"question": self.question.model_copy(update=changes)})

    but: ClassVar = with_question  # its name in version 0.1

    def bare(self) -> Self:
        """Who asked and where, without what was said."""
        return self.with_question(
            text="", earlier=(), quoted=(), files=(), decision=None, audience=Audience()
        )

    def deciding(self, paused: Answer, user: str, yes: bool) -> Self:
        """A yes and a no have the same id, so only the first of them, once, gets in the inbox."""
        assert paused.pause
        decision = Decision(pause=paused.pause.id, yes=yes)
        request = self.bare().with_question(
            id=f"decision:{decision.pause}", asker=user, text=paused.question, decision=decision
        )
        return request.model_copy(update={"asked_at": time.time()})


class BaseAddress(Frozen):
    """Request.address, typed. Each platform adds its own fields."""

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls.model_validate(request.address)

    def dump(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.model_dump(exclude_defaults=True).items()}

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    but: ClassVar = replace  # its name in version 0.1


class Thread(Record):
    """A thread in which the bot has been asked something."""

    starter: str
    own: bool


class Action(StrEnum):
    SQL = "sql"
    STEPS = "steps"
    CSV = "csv"
    UP = "up"
    DOWN = "down"
    STOP = "stop"
    VERIFY = "verify"
    WITHDRAW = "withdraw"
    RUN = "run"
    CONFIRM = "confirm"
    CANCEL = "cancel"


class Attachment(Frozen):
    name: str
    content: bytes


class Reply(Frozen):
    """What a pressed button shows: Markdown of any length, and files."""

    text: str
    language: Language = "en"
    files: tuple[Attachment, ...] = ()
    ends_pause: bool = False  # the buttons that were pressed are of no more use to anyone


class Ingress(Protocol):
    async def submit(self, request: Request) -> bool:
        """Store the request; False if it was known. Acknowledge only after this returns."""

    async def thread(self, thread_id: str) -> Thread | None: ...

    async def press(self, action: Action, question_id: str, user: str) -> Reply: ...


class Gateway(Protocol):
    @property
    def connected(self) -> bool: ...

    async def listen(self) -> None:
        """Take events until cancelled. After an error it is called again, with backoff.

        Raises SetupError for what only the operator can fix, such as a bad token.
        """


class Sender(Protocol):
    """Any call may be repeated, by any worker, so every post goes through the post log.

    Undeliverable ends the job. After any other error the call is made again, with backoff.
    """

    async def audience(self, request: Request) -> Audience:
        """Who can read the place now. It posts nothing, and may be called before `prepare`."""

    def in_new_thread(self, request: Request) -> Request:
        """A threadless request that starts a new thread in a prepared one's place, at any time.

        The caller gives it a question id, a time and a Rerun. It holds nothing that expires.
        """

    async def prepare(self, request: Request, post_log: PostLog) -> Request:
        """Open the thread and read what people said in it; return the request as it then is."""

    async def download(self, file: SharedFile, limit: int) -> bytes:
        """One of a question's files, of at most `limit` bytes. Raises NotDownloaded."""

    async def show_progress(self, request: Request, status: str, post_log: PostLog) -> None:
        """Post or update the status line, with its stop button. May be dropped or cancelled."""

    async def deliver(self, request: Request, answer: Answer, post_log: PostLog) -> None: ...

    async def clear_progress(self, request: Request, post_log: PostLog) -> None:
        """Remove the status line, whichever worker posted it. Free when none was attempted."""

    async def close(self) -> None: ...


# The names that version 0.1 gave out. Platforms written for it import them from here.
Courier = Sender
Desk = Ingress
Ledger = PostLog
