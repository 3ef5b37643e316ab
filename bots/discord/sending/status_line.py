"""The status line with its stop button, from its first post to its removal."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import discord

from bots.discord.sending.layout import Page, small
from bots.discord.sending.posts import DiscordPosts
from bots.platform import Action
from bots.post_log import PostLog
from bots.rendering.escaping import escaped_line
from bots.tasks import cancel_all

T = TypeVar("T")

_PART = "progress"
_MAX_STATUS = 200


class DiscordStatusLine:
    """Posts, updates and removes status lines in Discord."""

    def __init__(self) -> None:
        self._calls: dict[asyncio.Task[Any], str] = {}  # under way, with their post log keys

    @staticmethod
    async def attempted(post_log: PostLog) -> bool:
        return await post_log.attempted(_PART)

    async def show(self, posts: DiscordPosts, status: str, post_log: PostLog) -> None:
        text = small(escaped_line(status, _MAX_STATUS))
        if posted := await post_log.recall(_PART):
            with suppress(discord.NotFound):
                await self._shielded(post_log.key(_PART), posts.edit(posted, text))
            return
        post = posts.of(Page(text), [Action.STOP])

        async def send(key: str) -> str:
            posted = await post.send(key)
            await post_log.note(_PART, posted)
            return posted

        await post_log.once(_PART, post._replace(send=lambda key: self._shielded(key, send(key))))

    async def clear(self, posts: DiscordPosts, post_log: PostLog) -> None:
        key, posted = post_log.key(_PART), await post_log.recall(_PART)
        if not posted:
            if calls := [call for call, its_key in self._calls.items() if its_key == key]:
                await asyncio.wait(calls)
            posted = await post_log.recall(_PART)
        for copy in [posted] if posted else await posts.find(key):
            await posts.delete(copy)

    async def close(self) -> None:
        await cancel_all(self._calls)

    async def _shielded(self, key: str, call: Coroutine[Any, Any, T]) -> T:
        """Finish the call even if its caller is cancelled.

        A cancelled post may still arrive, and then nobody would know its id. And a call that is
        cancelled inside discord.py's rate limiter leaves the next ones to that channel waiting.
        """
        task = asyncio.create_task(call)
        self._calls[task] = key
        task.add_done_callback(self._ended)
        return await asyncio.shield(task)

    def _ended(self, call: asyncio.Task[Any]) -> None:
        del self._calls[call]
        if not call.cancelled():
            call.exception()  # marks the error as handled, since a status line may be dropped
