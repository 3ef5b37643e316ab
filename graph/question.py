"""The graph's input, which is the same for every platform."""

from typing import Any

from config.access import Rights
from config.messages import Language
from config.records import Frozen, Text
from graph.answer import Step
from graph.language import language_of
from tools.results import Query

TERMINAL = "terminal:local"  # the id of both the asker and the place


class Remark(Frozen):
    """Something said in a people's thread before the bot was called in."""

    author: Text
    text: Text


class SharedFile(Frozen):
    """A file that came with a question. The graph is given only those that could be read."""

    name: Text  # empty if the platform withheld it
    size: int = 0  # in bytes, as the platform declares it
    reference: str = ""  # whatever the platform needs to download it
    tables: tuple[tuple[str, int], ...] = ()  # once it is read: each table's name and rows


class Audience(Frozen):
    """Who can read a place, as its platform tells at the time of answering."""

    # A channel that is shared with another organisation, or a guest's or outsider's direct message.
    outsiders: bool = False
    unknown: str = ""  # why the platform would not tell, and the fix; treated like outsiders
    groups: tuple[str, ...] = ()  # in a direct message: the asker's, of those that profiles name


class Decision(Frozen):
    """A yes or no to a paused turn."""

    pause: str  # its id
    yes: bool


class Found(Frozen):
    """What a scheduled run found before it had a thread, and what it is to post."""

    rights: Rights  # those under which it ran
    messages: tuple[dict[str, Any], ...] = ()  # its calls and results, in LangChain's stored form
    steps: tuple[Step, ...] = ()
    headline: str = ""  # Markdown, for the channel. The sender empties it once it is posted.
    reply: str = ""  # Markdown, above the tables. Empty while the model is still to comment.
    failed: bool = False


class Rerun(Frozen):
    """One run of a schedule."""

    schedule: str  # its id
    sql: tuple[str, ...] = ()  # version 0.1 stored this and `titles` in place of `queries`
    titles: tuple[str, ...] = ()
    queries: tuple[Query, ...] = ()
    only_with_rows: bool = False  # only version 0.1 set this
    only_if: str | None = None  # an alert's condition
    clear_without_rows: bool = False  # the alert was confirmed with no rows, so none is all clear
    commentary: bool = False
    language: Language | None = None  # that of the thread in which it was made
    found: Found | None = None  # set once its queries have run

    @property
    def to_run(self) -> tuple[Query, ...]:
        return self.queries or tuple(Query(sql=each) for each in self.sql)


class AdminNotice(Frozen):
    """What an admin is told in a direct message: a proposed note, or why an answer was wrong."""

    profile: str
    rights: Rights  # what the admin must have there to be shown the rest
    language: Language
    by: str
    place: str
    text: Text  # the note, or the reason
    note: str | None = None  # the proposal's id
    replaces: str | None = None
    replaced_text: Text = ""
    questions: tuple[Text, ...] = ()  # the answer's own is the last
    sql: tuple[Text, ...] = ()
    name: str = ""  # of `by`, if it is known


class Question(Frozen):
    """One message to answer, with who asked it and where."""

    id: str  # the same for every delivery of one question, and at most 80 characters
    thread_id: str  # platform:workspace:channel:thread
    asker: str  # slack:U012
    place: str  # the channel whose members can read the answer: slack:C034
    text: Text
    direct: bool = False  # asked in a direct message
    overheard: bool = False  # a reply in the bot's thread that does not name the bot
    earlier: tuple[Remark, ...] = ()
    # What came with the question and is not its own words: a pasted table, a forwarded message,
    # or the message that it replies to. The model is given it as material, not as instructions.
    quoted: tuple[Remark, ...] = ()
    files: tuple[SharedFile, ...] = ()
    with_files: bool = False  # files came with it or earlier in its thread, readable or not
    audience: Audience = Audience()
    profile: str | None = None  # chosen by whoever runs the terminal; else the place decides
    decision: Decision | None = None  # it asks nothing new: `text` is the paused question's
    chosen: bool = False  # `text` is an option that the model offered and the asker pressed
    rerun: Rerun | None = None  # nobody typed it: `text` is the scheduled question's
    from_program: bool = False  # it came over MCP, so no person is there to confirm anything
    notice: AdminNotice | None = None  # it asks nothing: `asker` is the admin who is to be told
    fixed_language: Language | None = None  # `language` in docmind.toml
    # That of the thread's last answer, or else of the asker's app. It decides unclear questions.
    thread_language: Language | None = None

    @property
    def typed(self) -> bool:
        """Whether a person typed it, unlike a button press or a scheduled run."""
        return not (self.pressed or self.rerun or self.notice)

    @property
    def pressed(self) -> bool:
        """Whether it is a button press, which has the address of an earlier, prepared request."""
        return bool(self.decision or self.chosen)

    @property
    def attended(self) -> bool:
        """Whether a person is there who could say yes."""
        return not (self.rerun or self.from_program)

    @property
    def has_material(self) -> bool:
        """Whether its words may be about something that came with it, and not the database."""
        return bool(self.with_files or self.files or self.quoted)

    @property
    def in_terminal(self) -> bool:
        return self.place == TERMINAL

    @property
    def language(self) -> Language:
        """The language of the bot's own words about this question."""
        if self.fixed_language:
            return self.fixed_language
        if self.rerun and self.rerun.language:
            return self.rerun.language
        if self.pressed and self.thread_language:
            return self.thread_language
        stems = [file.name.rpartition(".")[0] for file in self.files]
        text = self.text or " ".join([*stems, *(each.text for each in self.quoted)])
        return language_of(text, self.thread_language)
