"""The services behind the page, which live on the server's event loop."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from bots.web.gateway import WebGateway
from bots.web.person import Person
from bots.web.sender import WebSender
from bots.web.sign_ins import SignIns
from bots.web.transcripts import Transcripts
from config.access import Rights
from config.messages import Message
from config.settings import Settings
from docmind.app.serve import Running
from docmind.service.profile_choice import AccessDenied, profile_of
from docmind.web.activity import ActivityIndex

_PING_SECONDS = 3


class Viewer(NamedTuple):
    """A signed-in person, with what the access rules give them now."""

    person: Person
    is_admin: bool
    profile: str | None  # None if they may read no data
    rights: Rights | None
    denial: str = ""  # then this says why

    @property
    def admitted(self) -> bool:
        return self.is_admin or self.profile is not None

    def may_see(self, rights: Rights) -> bool:
        """Whether their own rights include these. Being an admin adds nothing."""
        return self.rights is not None and self.rights.shows(rights)


class Backend:
    """All that the page's routes and views call."""

    def __init__(
        self, settings: Settings, running: Running, examples: Sequence[Message] = ()
    ) -> None:
        self.examples = examples
        self.settings = settings
        self.loop = asyncio.get_running_loop()
        self.redis, self.services = running.store.redis, running.services
        self.ingress, self.inbox = running.ingress, running.inbox
        self.answers = self.services.responder.answers
        self.audit = self.services.responder.audit
        self.activity = ActivityIndex(self.audit)
        self.sign_ins = SignIns(self.redis, settings)
        self.transcripts = Transcripts(self.redis, settings.thread_seconds)
        self.gateway = WebGateway(settings, self.ingress, self.redis)
        self._sender = WebSender(settings, self.redis, running.senders)
        self.senders = running.senders

    async def source_states(self) -> dict[str, bool]:
        """Whether each source can be reached now."""
        sources = self.services.sources.databases
        pings = (asyncio.wait_for(each.source.ping(), _PING_SECONDS) for each in sources.values())
        errors = await asyncio.gather(*pings, return_exceptions=True)
        return {name: error is None for name, error in zip(sources, errors, strict=True)}

    async def viewer(self, person: Person) -> Viewer:
        file = self.settings.file
        is_admin = file.access.is_admin(person.id)
        if person.profile and person.profile not in file.profiles:  # it was removed since
            return Viewer(person, False, None, None)
        request = person.request().with_question(audience=await self._sender.audience_of(person))
        try:
            profile = profile_of(request.question, file)
        except AccessDenied as denial:
            return Viewer(person, is_admin, None, None, str(denial))
        return Viewer(person, is_admin, profile, file.rights(profile))
