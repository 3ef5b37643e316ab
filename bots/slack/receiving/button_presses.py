"""Shows what a pressed button asks for: words to the presser alone, files to the thread."""

from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from redis.asyncio import Redis

from bots.notices import PRESS_FAILED
from bots.platform import DECISIONS, OPTIONS, Action, Attachment, Ingress, Reply, Request
from bots.retries import RateLimited, retry_rate_limited
from bots.slack import notices
from bots.slack.address import SlackAddress
from bots.slack.api import Json, SlackApi, SlackRefusal, SlackUnavailable, attempt, call
from bots.slack.receiving import forms
from bots.slack.sending import blocks, layout
from bots.slack.sending.posts import NO_UNFURL
from config.messages import Language
from graph.language import language_of

_REPLAY_SECONDS = 15 * 60  # longer than a signed request stays valid
_URL_SECONDS = 30 * 60
_URL_POSTS = 5


async def with_newest_url(redis: Redis, request: Request) -> Request:
    """Use the button press's response_url, since the command's may expire during a pause."""
    address = SlackAddress.of(request)
    if not (request.question.pressed and address.by_url):
        return request
    if url := await redis.get(_url_key(address.channel, request.question.asker)):
        address = SlackAddress.model_validate(address.dump() | {"response_url": url})
    return request.model_copy(update={"address": address.dump()})


class ButtonPresses:
    """Passes button presses to the ingress, and shows its replies."""

    def __init__(
        self, api: SlackApi, ingress: Ingress, redis: Redis, fixed: Language | None = None
    ) -> None:
        self._fixed = fixed
        self._api = api
        self._ingress = ingress
        self._redis = redis

    async def answer(self, body: Json) -> None:
        origin = forms.Origin.of_press(body)
        presser = _Presser(self._api, body["user"]["id"], origin)
        action, user = origin.action, f"slack:{presser.user}"
        try:
            if await self._is_replay(body):
                return
            if action in DECISIONS and (url := body.get("response_url")):
                await self._redis.set(_url_key(presser.channel, user), url, ex=_URL_SECONDS)
            reply = await self._ingress.press(action, origin.question_id, user)
        except Exception:
            language = self._fixed or language_of(body.get("message", {}).get("text", ""))
            await presser.tell(PRESS_FAILED(language), language)
            raise
        if reply.form:
            try:
                view = forms.modal(reply.form, origin, reply.language)
                await attempt(self._api.client.views_open, trigger_id=body["trigger_id"], view=view)
            except (SlackRefusal, SlackUnavailable, RateLimited):  # a trigger lasts three seconds
                reply = reply.without_form()
        await presser.show(reply)
        if reply.ends_pause and (message := body.get("message")):
            await self._remove_buttons(presser.channel, message, action)

    async def take_form(self, body: Json) -> Coroutine[Any, Any, None]:
        """Stores a modal's text, and returns the work that can wait until it is acknowledged."""
        origin, user = forms.Origin.of_submission(body), body["user"]["id"]
        reply = await self._ingress.submit_form(
            origin.action, origin.question_id, f"slack:{user}", forms.typed_in(body)
        )
        return _Presser(self._api, user, origin).show(reply.without_form())

    async def _remove_buttons(self, channel: str, message: Json, pressed: Action) -> None:
        kept = []
        for block in message.get("blocks", ()):
            if block["type"] != "actions":
                kept.append(block)
            elif pressed in OPTIONS:  # the thread's other readers need to see what was chosen
                label = block["elements"][OPTIONS.index(pressed)]["text"]["text"]
                kept.append(blocks.small_print(f"✓ {label}"))
        # What was posted by response_url cannot be edited. Its buttons stay, and do nothing.
        with suppress(SlackRefusal, SlackUnavailable):
            update, text = self._api.client.chat_update, message.get("text")
            await call(update, channel=channel, ts=message["ts"], text=text, blocks=kept)

    async def _is_replay(self, body: Json) -> bool:
        press = body.get("trigger_id") or body["actions"][0].get("action_ts")
        key = f"docmind:slack:press:{body['user']['id']}:{press}"
        return bool(press) and not await self._redis.set(key, 1, nx=True, ex=_REPLAY_SECONDS)


def _url_key(channel: str, user: str) -> str:
    return f"docmind:slack:url:{channel}:{user}"


class _Presser:
    def __init__(self, api: SlackApi, user: str, origin: forms.Origin) -> None:
        self.user = user
        self._api = api
        self.channel = origin.channel
        self._thread_ts = origin.thread_ts
        self._response_url = origin.response_url

    async def show(self, reply: Reply) -> None:
        failures = []
        for file in reply.files:
            try:
                await self._share(file)
            except (SlackRefusal, SlackUnavailable) as error:
                failures.append(notices.UPLOAD_FAILED(reply.language, name=file.name, reason=error))
        # Failures replace the reply's text, which may claim that the files are attached.
        await self.tell("\n\n".join(failures) or reply.text, reply.language)

    async def tell(self, markdown: str, language: Language) -> None:
        try:
            await self._tell_in_channel(markdown)
        except SlackRefusal as refusal:
            if not (refusal.outside and (url := self._response_url)):
                raise
            private = {"response_type": "ephemeral", "replace_original": False, **NO_UNFURL}
            for text in layout.response_texts(markdown, language, _URL_POSTS):
                await retry_rate_limited(partial(self._api.respond, url, {"text": text, **private}))

    async def _tell_in_channel(self, markdown: str) -> None:
        for message in layout.text_messages(markdown, "native"):
            try:
                await self._post_ephemeral(message.content)
            except SlackRefusal as refusal:
                if not refusal.blames_blocks:
                    raise
                for text in layout.as_plain([message])[0]:
                    await self._post_ephemeral({"text": text})

    async def _post_ephemeral(self, content: Json) -> None:
        await call(
            self._api.client.chat_postEphemeral,
            channel=self.channel,
            user=self.user,
            thread_ts=self._thread_ts,
            **content,
        )

    async def _share(self, file: Attachment) -> None:
        await call(
            self._api.client.files_completeUploadExternal,
            files=[{"id": await self._api.store_file(file.name, file.content), "title": file.name}],
            channel_id=self.channel,
            thread_ts=self._thread_ts,
        )
