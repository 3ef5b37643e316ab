"""The status line that stands in a thread while a question is worked on."""

import asyncio
import contextlib

from bots.platform import Request
from bots.post_log import PostLog
from bots.retries import RateLimited
from bots.slack.address import SlackAddress
from bots.slack.api import Json, SlackApi, SlackRefusal, SlackUnavailable, attempt
from bots.slack.sending import layout
from bots.slack.sending.posts import SlackPosts
from bots.tasks import cancel_all

_PART = "progress"


class SlackStatusLine:
    """Posts, updates and removes status lines in Slack."""

    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._posting: dict[str, asyncio.Task[None]] = {}

    async def show(self, request: Request, status: str, post_log: PostLog) -> None:
        address, name = SlackAddress.of(request), request.question.id
        if address.by_url or name in self._posting:  # a response_url takes only five posts
            return
        content = layout.status(request.question, status)
        if ts := await post_log.recall(_PART):
            with contextlib.suppress(RateLimited, SlackUnavailable, SlackRefusal):
                update = self._api.client.chat_update
                await attempt(update, channel=address.channel, ts=ts, **content)
            return
        # A post cancelled midway could arrive after `clear` has looked, and never be removed.
        task = self._posting[name] = asyncio.create_task(self._post(request, content, post_log))
        task.add_done_callback(lambda _: self._forget(name))
        await asyncio.shield(task)

    def _forget(self, name: str) -> None:
        # Once `show` is cancelled nobody reads the post's error, and asyncio would log it as a bug.
        if not (task := self._posting.pop(name)).cancelled():
            task.exception()

    async def _post(self, request: Request, content: Json, post_log: PostLog) -> None:
        post = SlackPosts(self._api, request, post_log).message(content)

        async def send_or_drop(key: str) -> str:
            try:
                return await post.send(key)
            except RateLimited:
                raise SlackUnavailable("Rate limited, so answers go first") from None

        with contextlib.suppress(SlackUnavailable, SlackRefusal):
            await post_log.once(_PART, post._replace(send=send_or_drop))

    async def clear(self, request: Request, post_log: PostLog) -> None:
        if task := self._posting.get(request.question.id):
            await asyncio.wait([task])
        if not await post_log.attempted(_PART):
            return
        posts = SlackPosts(self._api, request, post_log)
        known = await post_log.recall(_PART)
        for ts in [known] if known else await posts.find(post_log.key(_PART)):
            await posts.delete(ts)

    async def close(self) -> None:
        await cancel_all(self._posting.values())
