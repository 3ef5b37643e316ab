"""The `console` command, which gives a person their sign-in link to the web page."""

from dataclasses import dataclass

from bots.platform import Request
from bots.web.person import PLATFORM, Person
from bots.web.sign_ins import SignIns
from config.messages import Message
from graph.answer import Answer

_LINK = Message(
    "Here is your link to the web page. It works once, within {minutes:g} minutes, and signs you "
    "in with your own rights, so do not pass it on.\n\n{link}"
)
_ONLY_DIRECT = Message(
    "Send me `console` in a direct message in Slack or Discord. Anyone who can read a link can use "
    "it, so I give one nowhere else."
)
_NO_PAGE = Message(
    "The web page is not running. Whoever runs DocMind can start it with `docmind web`."
)


@dataclass(frozen=True)
class ConsoleLinks:
    """Makes a link only for someone whom a chat platform has identified, in private."""

    sign_ins: SignIns
    minutes: float

    async def answer(self, request: Request) -> Answer:
        question, language = request.question, request.question.language
        # On the page it would make a session last for ever. Where the caller chooses the profile,
        # as in the terminal, nobody has been identified.
        identified = request.platform != PLATFORM and question.profile is None
        if not (question.direct and question.typed and identified):
            return Answer.failure(_ONLY_DIRECT(language), language)
        origin = request.without_content().with_question(audience=question.audience)
        link = await self.sign_ins.link(Person(id=question.asker, origin=origin), self.minutes * 60)
        if link is None:
            return Answer.failure(_NO_PAGE(language), language)
        return Answer(text=_LINK(language, minutes=self.minutes, link=link), language=language)
