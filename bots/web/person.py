"""Who is signed in to the web page, and how their questions are addressed."""

import hashlib
import time

from bots.platform import BaseAddress, Request
from config.records import Record, Text
from graph.question import Question, SharedFile

PLATFORM = "web"


class WebAddress(BaseAddress):
    """A conversation on the page."""

    owner: str
    key: str = ""  # what the page's URL shows; a scheduled run has none until it is prepared


class Person(Record):
    """Someone who has proved who they are."""

    id: str  # web:operator, web:EMAIL, or a chat platform's id
    name: Text = ""
    groups: tuple[str, ...] = ()  # as the OpenID provider gave them
    # The direct message in which they asked for their link. They have that message's rights.
    origin: Request | None = None
    profile: str | None = None  # the operator's --profile
    language: str = ""  # chosen on the page; else the browser's

    def thread_id(self, key: str) -> str:
        """The owner is part of the id, so another person's key leads to an empty thread."""
        # A thread's id starts with its platform and workspace, which `access.workspaces` checks.
        scope = self.origin.question.thread_id.split(":")[:2] if self.origin else [PLATFORM, "dm"]
        owner = hashlib.sha256(self.id.encode()).hexdigest()[:16]
        return ":".join([*scope, PLATFORM, owner, key])

    def request(
        self, key: str = "", id: str = "", text: str = "", files: tuple[SharedFile, ...] = ()
    ) -> Request:
        """A question in one of their conversations. Only they read it, as in a direct message."""
        question = Question(
            id=f"{PLATFORM}:{id}",
            thread_id=self.thread_id(key),
            asker=self.id,
            place=self.origin.question.place if self.origin else self.id,
            text=text,
            files=files,
            direct=True,
            profile=self.profile,
        )
        address = WebAddress(owner=self.id, key=key).dump()
        return Request(platform=PLATFORM, question=question, asked_at=time.time(), address=address)
