"""Tries a proposed schedule where it would post, before it is confirmed."""

import re
from dataclasses import dataclass

from langchain_core.tools import ToolException

from bots.platform import ChannelFinder, Request, Sender
from config.messages import Language, Message
from docmind.queue.retries import with_retries
from docmind.schedules.runs import ScheduledRuns
from docmind.service.profile_choice import AccessDenied, profile_of
from docmind.service.responder import Attempt
from graph.control.schedule import ScheduleTool
from graph.question import Rerun
from graph.schedules.plan import Trial
from graph.state import TurnContext
from tools.text import code

# #ops, slack:C024, <#C024> and <#C024|ops> all name a channel.
_CHANNEL = re.compile(r"<?#?(?:slack:|discord:)?(.*?)(?:\|.*)?>?\Z", re.DOTALL)

# One text for every cause, so that nobody can find out which private channels exist.
_NO_SUCH_CHANNEL = Message(
    "I cannot post in {channel}. It must be a channel of this workspace or server that you and I "
    "are both in."
)
_NO_RIGHTS_THERE = Message(
    "I cannot post this in {channel}: that channel's rights do not allow it, or its query fails "
    "there."
)
_FAILS_NOW = Message("The query fails now, so it cannot be scheduled: {reason}")


@dataclass(frozen=True)
class Trials:
    """Runs a schedule that one turn proposes, without posting. It implements `TrialRun`."""

    runs: ScheduledRuns
    sender: Sender
    attempt: Attempt

    async def __call__(self, run: Rerun, channel: str | None, language: Language) -> Trial:
        request, profile, name = self.attempt.request, self.attempt.profile or "", ""
        if channel:
            request, name = await self._elsewhere(channel, language)
        denied = ToolException(_NO_RIGHTS_THERE(language, channel=code(f"#{name}")))
        if channel:
            audience = await with_retries(lambda: self.sender.audience(request))
            there = request.with_question(audience=audience).question
            try:
                profile = profile_of(there, self.runs.responder.settings.file)
            except AccessDenied:
                raise denied from None
        agents = self.runs.responder.agents
        here, there_rights = agents[self.attempt.profile or ""].rights, agents[profile].rights
        if channel and ScheduleTool.name in there_rights.disabled_tools:
            raise denied
        question = request.without_content().with_question(rerun=run).question
        fetched = await self.runs.fetch(question, agents[profile], TurnContext())
        await self.runs.results.delete(fetched.ids)
        if fetched.failure:
            # Another channel's error may name what this place may not see.
            raise denied if channel else ToolException(_FAILS_NOW(language, reason=fetched.failure))
        # For the same reason its steps keep no preview of the rows.
        steps = [step.model_copy(update={"preview": None}) for step in fetched.found.steps]
        trial = Trial(list(fetched.results.values()), steps, request.dump() if name else None, name)
        if run.only_if and not here.shows(there_rights):
            # The condition's verdict and errors are posted here, so it gets this place's rows.
            own = await self(run, None, language)
            return trial._replace(results=own.results, steps=[*steps, *own.steps])
        return trial

    async def _elsewhere(self, channel: str, language: Language) -> tuple[Request, str]:
        named, sender = _CHANNEL.sub(r"\1", channel, count=1), self.sender
        if isinstance(sender, ChannelFinder) and (
            found := await with_retries(lambda: sender.in_channel(self.attempt.request, named))
        ):
            return found
        raise ToolException(_NO_SUCH_CHANNEL(language, channel=code(f"#{named[:80]}")))
