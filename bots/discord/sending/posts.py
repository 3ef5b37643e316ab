"""Sends, finds and deletes the messages of one question, for the post log.

The post log's key is the nonce, so for a few minutes Discord itself drops a repeat. History carries
no nonce, so the start of the key is also in the message: in its buttons' ids, or, where it has
none, in invisible characters at its end.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

import discord
from discord.utils import snowflake_time, utcnow
from tenacity import retry, retry_if_exception, wait_fixed

from bots.buttons import label_of
from bots.discord import buttons
from bots.discord.address import DiscordAddress
from bots.discord.client import Client, is_permanent, with_retries, with_timeout
from bots.discord.sending.attachments import refusal, uploads
from bots.discord.sending.layout import Page
from bots.platform import Action
from bots.post_log import Post
from config.messages import Language

_TAG = 8  # hex digits of the key
_INVISIBLE = "\u200b\u200c\u2060\u2063"  # each of these characters stands for two bits
_NO_HISTORY = 160002
_ACKNOWLEDGED_WITHIN = timedelta(seconds=5)


class DiscordPosts:
    """Makes the `Post` for each message to one channel or thread."""

    def __init__(
        self, client: Client, address: DiscordAddress, question_id: str, language: Language
    ):
        self._client = client
        self._address = address
        self._question_id = question_id
        self._language = language
        self._channel = client.get_partial_messageable(address.channel)

    def of(
        self,
        page: Page,
        actions: Sequence[Action] = (),
        options: Sequence[str] = (),
        *,
        reply: bool = False,
    ) -> Post:
        labels = {action: label_of(action, self._language, options) for action in actions}
        return Post(partial(self._send, page, labels, reply), self.find, self.delete)

    async def find(self, key: str) -> list[str]:
        async def look() -> list[str]:
            history = self._channel.history(limit=None, after=discord.Object(self._address.asked))
            return [str(each.id) async for each in history if self._carries(each, key[:_TAG])]

        try:
            return await with_retries(look)
        except discord.Forbidden:
            return []

    async def edit(self, message_id: str, text: str) -> None:
        if self._address.by_token:
            await with_timeout(self._webhook().edit_message(int(message_id), content=text))
        else:
            message = self._channel.get_partial_message(int(message_id))
            await with_timeout(message.edit(content=text))

    async def delete(self, message_id: str) -> None:
        with suppress(discord.NotFound):
            if self._address.by_token:
                await with_retries(partial(self._webhook().delete_message, int(message_id)))
            else:
                await with_retries(self._channel.get_partial_message(int(message_id)).delete)

    async def _send(self, page: Page, labels: Mapping[Action, str], reply: bool, key: str) -> str:
        try:
            return await with_timeout(self._post(page, labels, reply, key))
        except discord.HTTPException as error:
            if reply and error.code == _NO_HISTORY:
                return await self._send(page, labels, False, key)
            if not (page.files and is_permanent(error)):
                raise
            text_only = page.without_files(refusal(error, page.files, self._language))
            return await self._send(text_only, labels, reply, key)

    async def _post(self, page: Page, labels: Mapping[Action, str], reply: bool, key: str) -> str:
        text, tag, address = page.text, key[:_TAG], self._address
        options: dict[str, Any] = {"suppress_embeds": True}
        if labels:
            options["view"] = buttons.view_of(labels, self._question_id, tag)
        else:
            text = f"{text} {_mark(tag)}"  # the space keeps it out of a link that ends the text
        if address.by_token:
            return await self._follow_up(text, page, options)
        if reply and address.message:
            options["reference"] = discord.MessageReference(
                message_id=address.message, channel_id=address.channel, fail_if_not_exists=False
            )
        if page.files:
            options["files"] = uploads(page.files)
        return str((await self._channel.send(text, nonce=key, **options)).id)

    async def _follow_up(self, text: str, page: Page, options: dict[str, Any]) -> str:
        deadline = snowflake_time(self._address.asked) + _ACKNOWLEDGED_WITHIN

        # A command's token gets a 404 until the gateway has acknowledged the command.
        def too_early(error: BaseException) -> bool:
            return isinstance(error, discord.NotFound) and utcnow() <= deadline

        @retry(retry=retry_if_exception(too_early), wait=wait_fixed(0.25))
        async def send() -> str:
            files: dict[str, Any] = {"files": uploads(page.files)} if page.files else {}
            return str((await self._webhook().send(text, wait=True, **files, **options)).id)

        return await send()

    def _webhook(self) -> discord.Webhook:
        application = self._client.application_id or 0
        return discord.Webhook.partial(application, self._address.token, client=self._client)

    def _carries(self, message: discord.Message, tag: str) -> bool:
        return message.author.id == self._client.bot_id and (
            buttons.tagged(message, tag) or message.content.endswith(_mark(tag))
        )


def has_mark(text: str) -> bool:
    """Whether the text ends in the invisible tag of one of the bot's posts."""
    return len(text) - len(text.rstrip(_INVISIBLE)) >= 2 * _TAG


def _mark(tag: str) -> str:
    return "".join(_INVISIBLE[pair] for digit in tag for pair in divmod(int(digit, 16), 4))
