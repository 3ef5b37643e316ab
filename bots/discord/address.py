"""Where in Discord a question is answered, and DocMind's ids for Discord's objects."""

from pydantic import field_serializer, field_validator

from bots.platform import BaseAddress


class DiscordAddress(BaseAddress):
    """The channel or thread to answer in, and what the bot may do there."""

    guild: int = 0  # 0 in a direct message
    parent: int  # the channel, or the one that holds the thread
    channel: int  # where to post
    asked: int  # the question's id in Discord; every post in reply has a greater id
    message: int = 0  # the message that shows the question; a command has none at first
    open_thread: bool = False  # a thread is still to be opened on `message`
    in_place: bool = False  # in the channel itself, as a reply to `message`
    # Nothing may start beside this thread: it is private, or its parent takes no posts.
    confined: bool = False
    unread: bool = False  # Discord withheld the message's text
    missing: tuple[str, ...] = ()  # keys of permissions.NAMES, to be named with the answer
    token: str = ""  # a command's; for 15 minutes it can post where the bot cannot
    by_token: bool = False
    asker_name: str = ""  # for the audit log

    def thread_id(self, thread: int | str) -> str:
        return f"discord:{self.guild or 'dm'}:{self.parent}:{thread}"

    @field_validator("missing", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.split() if isinstance(value, str) else value

    @field_serializer("missing")
    def _join(self, missing: tuple[str, ...]) -> str:
        return " ".join(missing)


def qualified_id(snowflake: int) -> str:
    """A person, channel or question as DocMind names it."""
    return f"discord:{snowflake}"


def conversation_key(message: int) -> str:
    """Holds the thread_id of an answer given in place, so that a reply to it can follow up."""
    return f"docmind:discord:conversation:{message}"
