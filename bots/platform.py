"""What a platform provides, and what it is given.

A Gateway turns events into Requests and hands them to the Ingress. Later, perhaps in another
process, a worker has the platform's Sender prepare the thread and deliver the Answer.
"""

import hashlib
import time
from enum import StrEnum
from typing import ClassVar, Protocol, Self, runtime_checkable

from bots.post_log import PostLog
from config.checks import Check as Check
from config.messages import Language
from config.records import Frozen, Record
from graph.answer import Answer
from graph.question import Audience, Decision, Found, Question, SharedFile


class Request(Record):
    """A question as it waits in the inbox, with all that is needed to reply to it."""

    platform: str
    question: Question
    asked_at: float  # by the platform's clock; it orders the thread
    address: dict[str, str]  # where to reply, in the platform's own terms
    own_thread: bool = True  # False in a thread that people began: only mentions are answered
    # The thread is not known until Sender.prepare has run, as for a slash command. Meanwhile
    # question.thread_id names one queue for the whole channel.
    threadless: bool = False
    traceparent: str = ""  # the gateway's span, when tracing is on

    @property
    def needs_thread_history(self) -> bool:
        """Whether what people said in the thread before goes with the question."""
        return self.question.typed and not self.own_thread

    def with_question(self, **changes: object) -> Self:
        """A copy with these changes to its question."""
        return self.model_copy(update={"question": self.question.model_copy(update=changes)})

    def question_for(self, thread_id: str) -> Question:
        """The same words from the same person, without their context, for another thread."""
        kept = self.question.model_dump(include={"id", "asker", "place", "text", "direct"})
        return Question(thread_id=thread_id, **kept)

    def without_content(self) -> Self:
        """A copy that keeps who asked and where, but nothing that was said."""
        return self.with_found(None).with_question(
            text="",
            earlier=(),
            quoted=(),
            files=(),
            decision=None,
            notice=None,
            audience=Audience(),
        )

    @property
    def headline(self) -> str:
        """The Markdown with which a scheduled run starts its thread, until that is posted."""
        rerun = self.question.rerun
        return rerun.found.headline if rerun and rerun.found else ""

    def without_headline(self) -> Self:
        """What `prepare` returns once it has posted the headline. Else the answer carries it."""
        found = self.question.rerun.found if self.question.rerun else None
        return self.with_found(found and found.model_copy(update={"headline": ""}))

    def with_found(self, found: Found | None) -> Self:
        rerun = self.question.rerun
        return self.with_question(rerun=rerun and rerun.model_copy(update={"found": found}))

    def with_decision(self, paused: Answer, user: str, yes: bool) -> Self:
        """The request that resumes a paused answer. Yes and no share an id, so the first wins."""
        assert paused.pause
        decision = Decision(pause=paused.pause.id, yes=yes)
        request = self.without_content().with_question(
            id=f"decision:{decision.pause}", asker=user, text=paused.question, decision=decision
        )
        return request.model_copy(update={"asked_at": time.time()})

    def with_choice(self, user: str, option: str) -> Self:
        """The follow-up that a pressed option makes. All options share an id, so the first wins."""
        name = hashlib.sha256(self.question.id.encode()).hexdigest()[:32]
        request = self.without_content().with_question(
            id=f"choice:{name}", asker=user, text=option, chosen=True, overheard=False
        )
        return request.model_copy(update={"asked_at": time.time()})

    # Their names in version 0.1, which platforms written for it use.
    but: ClassVar = with_question
    bare: ClassVar = without_content
    deciding: ClassVar = with_decision
    listens_in: ClassVar = needs_thread_history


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
    """What a button does. The values are stored in the ids of posted buttons."""

    SQL = "sql"
    STEPS = "steps"
    CSV = "csv"
    EXCEL = "xlsx"
    UP = "up"
    DOWN = "down"
    STOP = "stop"
    VERIFY = "verify"
    WITHDRAW = "withdraw"
    RUN = "run"
    CONFIRM = "confirm"
    CANCEL = "cancel"
    ACCEPT = "accept"
    REJECT = "reject"
    OPTION_1 = "option1"
    OPTION_2 = "option2"
    OPTION_3 = "option3"
    OPTION_4 = "option4"
    OPTION_5 = "option5"


# The buttons for Answer.options, in order.
OPTIONS = (Action.OPTION_1, Action.OPTION_2, Action.OPTION_3, Action.OPTION_4, Action.OPTION_5)
DECISIONS = (Action.RUN, Action.CONFIRM, Action.CANCEL, *OPTIONS)


class Attachment(Frozen):
    """A file to post."""

    name: str
    content: bytes


class Form(Frozen):
    """One text field for the presser to fill in. All its words are plain text."""

    title: str
    label: str
    draft: str = ""
    most_chars: int
    instead: str  # Markdown: the command that does the same where no form can be shown


class Reply(Frozen):
    """What a pressed button shows: Markdown of any length, and files."""

    text: str
    language: Language = "en"
    files: tuple[Attachment, ...] = ()
    ends_pause: bool = False  # the pause or the choice is decided, so its buttons should be removed
    form: Form | None = None  # what is typed into it goes to Ingress.submit_form

    def without_form(self) -> Self:
        """The reply for a place where the form cannot be shown."""
        text = f"{self.text} {self.form.instead}" if self.form else self.text
        return self.model_copy(update={"text": text, "form": None})


class Ingress(Protocol):
    """What a gateway hands its questions and button presses to."""

    async def submit(self, request: Request) -> bool:
        """Store the request; False if it was known. Acknowledge only after this returns."""

    async def thread(self, thread_id: str) -> Thread | None: ...

    async def press(self, action: Action, question_id: str, user: str) -> Reply: ...

    async def submit_form(self, action: Action, question_id: str, user: str, text: str) -> Reply:
        """Take the text of the form that this button opened. Safe to repeat."""


class Gateway(Protocol):
    """Receives a platform's events, and submits the questions among them to the ingress."""

    @property
    def connected(self) -> bool: ...

    async def listen(self) -> None:
        """Take events until cancelled. After an error it is called again, with backoff.

        Raises SetupError for what only the operator can fix, such as a bad token.
        """


class Sender(Protocol):
    """Posts status lines and answers to a platform, from a worker.

    Any call may be repeated, by any worker, so every post goes through the post log.
    Undeliverable ends the job. After any other error the call is made again, with backoff.
    """

    async def audience(self, request: Request) -> Audience:
        """Who can read the place now. It posts nothing, and may be called before `prepare`."""

    def in_new_thread(self, request: Request) -> Request:
        """A threadless copy of a prepared request, which can start a new thread there later.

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
        """Remove the status line, whichever worker posted it. No call if none was posted."""

    async def close(self) -> None: ...


@runtime_checkable
class ChannelFinder(Protocol):
    """A Sender whose schedules can post in another channel than the one they were made in."""

    async def in_channel(self, request: Request, named: str) -> tuple[Request, str] | None:
        """As `in_new_thread`, in the channel of that name or id, and with the channel's name.

        None unless the asker is a member of it, and the bot can post there.
        """


# The names that version 0.1 gave out. Platforms written for it import them from here.
Courier = Sender
Desk = Ingress
Ledger = PostLog
