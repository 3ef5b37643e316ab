"""The /docmind command and button presses. Discord waits three seconds for a first response."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import discord

from bots.discord import forms
from bots.discord.address import qualified_id
from bots.discord.buttons import disabled, pressed
from bots.discord.client import Client, is_permanent
from bots.discord.receiving.events import DiscordEvents
from bots.discord.receiving.ordered_tasks import OrderedTasks, retry_forever
from bots.discord.sending.attachments import refusal, uploads
from bots.discord.sending.layout import Page, lay_out_reply
from bots.notices import PRESS_FAILED
from bots.platform import Action, Ingress, Reply
from config.messages import Language, Message, language_for
from graph.language import language_of

_COMMAND_MESSAGE = Message("Ask a question about your data")
_COMMAND_OPTION = Message("What you want to know; leave it out for help")
_RECEIVED = Message("Got it. The answer will follow here.")
_NOT_STORED_YET = Message(
    "I cannot store your question right now, and will keep trying. If no answer comes in a few "
    "minutes, ask again."
)
_NOT_INVITED = Message(
    "I answer only in servers that I have been added to, and in direct messages with me."
)

log = logging.getLogger(__name__)

_NAME = "docmind"
_STORE_SECONDS = 2
_FORM_SECONDS = 1.5
_WITH_FORMS = (Action.DOWN, Action.VERIFY)
# Discord's locales for the bot's languages. Every other locale gets the plain description.
_LOCALES = {"zh-CN": "zh", "zh-TW": "zh", "ja": "ja", "es-ES": "es", "es-419": "es"}


def _definition(fixed: Language | None) -> dict[str, Any]:
    def described(words: Message) -> dict[str, Any]:
        localised = {locale: words(fixed or language) for locale, language in _LOCALES.items()}
        return {"description": words(fixed or "en"), "description_localizations": localised}

    option = {"name": "question", "type": discord.AppCommandOptionType.string.value}
    return {
        "name": _NAME,
        "type": discord.AppCommandType.chat_input.value,
        **described(_COMMAND_MESSAGE),
        "contexts": [0, 1],  # servers, and direct messages with the bot
        "integration_types": [0],  # installed in a server; never carried elsewhere by a user
        "options": [{**option, **described(_COMMAND_OPTION), "required": False}],
    }


class Interactions:
    """Registers /docmind, and responds to it and to button presses."""

    def __init__(
        self,
        client: Client,
        ingress: Ingress,
        events: DiscordEvents,
        tasks: OrderedTasks,
        fixed: Language | None = None,
    ) -> None:
        self._fixed = fixed
        self._client = client
        self._ingress = ingress
        self._events = events
        self._tasks = tasks

    async def register(self) -> None:
        try:
            application = self._client.application_id or 0
            await self._client.http.bulk_upsert_global_commands(
                application, [_definition(self._fixed)]
            )
        except discord.HTTPException as error:
            if not is_permanent(error):
                raise
            log.warning("Discord refused to register /docmind (%s); mentions still work", error)

    async def handle(self, interaction: discord.Interaction) -> None:
        data: dict[str, Any] = dict(interaction.data or {})
        try:
            if not self._invited(interaction):
                refused = _NOT_INVITED(self._fixed or _app_language(interaction) or "en")
                await interaction.response.send_message(refused, ephemeral=True)
            elif interaction.type is discord.InteractionType.application_command:
                if data["name"] == _NAME:
                    text = "".join(str(option["value"]) for option in data.get("options", ()))
                    await self._command(interaction, text)
            elif press := pressed(data.get("custom_id", "")):
                await self._press(interaction, *press)
        # The interaction has expired, or another gateway took it.
        except discord.HTTPException as error:
            log.info("Discord refused the response to an interaction: error %s", error.code)

    def _invited(self, interaction: discord.Interaction) -> bool:
        """A server can add an app's commands without its bot, and a person can carry them along."""
        if interaction.guild_id:
            return self._client.get_guild(interaction.guild_id) is not None
        between_others = interaction.context.private_channel
        return isinstance(interaction.channel, discord.DMChannel) and not between_others

    async def _command(self, command: discord.Interaction, text: str) -> None:
        async def store() -> None:
            request = await self._events.from_command(command, text)
            await self._ingress.submit(
                request.with_question(thread_language=_app_language(command))
            )

        stored, _ = await asyncio.wait(
            [self._tasks.start(retry_forever(store))], timeout=_STORE_SECONDS
        )
        phrase = _RECEIVED if stored else _NOT_STORED_YET
        language = self._fixed or language_of(text, _app_language(command))
        await command.response.send_message(phrase(language), ephemeral=True)

    async def _reply(self, press: discord.Interaction, action: Action, question_id: str) -> Reply:
        user = qualified_id(press.user.id)
        try:
            if press.type is discord.InteractionType.modal_submit:
                text = forms.typed_in(dict(press.data or {}))
                return await self._ingress.submit_form(action, question_id, user, text)
            return await self._ingress.press(action, question_id, user)
        except Exception as error:  # the presser must not be left with "thinking…"
            log.warning("A Discord button press failed (%s)", type(error).__name__)
            return Reply(text=PRESS_FAILED(self._fixed or _app_language(press) or "en"))

    async def _first_response(
        self, press: discord.Interaction, action: Action, question_id: str
    ) -> Reply:
        """Opens the reply's form or defers, and returns what is left to show."""
        if not (action in _WITH_FORMS and press.type is discord.InteractionType.component):
            await press.response.defer(ephemeral=True, thinking=True)
            return (await self._reply(press, action, question_id)).without_form()
        # A modal can only be the first response, so these wait a moment for their reply.
        work = asyncio.ensure_future(self._reply(press, action, question_id))
        try:
            await asyncio.wait([work], timeout=_FORM_SECONDS)
            if work.done() and (form := work.result().form):
                await press.response.send_modal(forms.modal(form, f"{action}:{question_id}:form"))
                return work.result()
            await press.response.defer(ephemeral=True, thinking=True)
            return (await work).without_form()
        finally:
            work.cancel()

    async def _press(self, press: discord.Interaction, action: Action, question_id: str) -> None:
        reply = await self._first_response(press, action, question_id)
        for page in await asyncio.to_thread(lay_out_reply, reply):
            try:
                await _post_ephemeral(press, page)
            except discord.HTTPException as error:
                if not (page.files and is_permanent(error)):
                    raise
                await _post_ephemeral(
                    press, page.without_files(refusal(error, page.files, reply.language))
                )
        if reply.ends_pause and (message := press.message):
            with suppress(discord.HTTPException):  # not where the bot posted by a command's token
                await message.edit(
                    content=message.content,
                    view=disabled(message, action),
                    suppress=True,
                    allowed_mentions=discord.AllowedMentions.none(),
                )


async def _post_ephemeral(press: discord.Interaction, page: Page) -> None:
    await press.followup.send(
        page.text,
        files=uploads(page.files) or discord.utils.MISSING,
        ephemeral=True,
        suppress_embeds=True,
        allowed_mentions=discord.AllowedMentions.none(),
    )


def _app_language(interaction: discord.Interaction) -> Language | None:
    """None for English, which many people use whatever language they write in."""
    language = language_for(str(interaction.locale))
    return None if language == "en" else language
