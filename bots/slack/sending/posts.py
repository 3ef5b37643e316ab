"""Posts a question's messages and files once each, however often it is asked to."""

import logging
from collections.abc import Callable

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from bots.platform import Attachment, Request
from bots.post_log import Post, PostLog
from bots.slack.address import SlackAddress
from bots.slack.api import Json, SlackApi, SlackRefusal, SlackUnavailable, attempt, call

log = logging.getLogger(__name__)

NO_UNFURL: Json = {"unfurl_links": False, "unfurl_media": False}

_EVENT_TYPE = "docmind_post"
_CLOCK_SKEW = 15 * 60  # a command has no timestamp of Slack's, only this machine's
_UPLOAD_PAUSES = (0.2, 1.0, 3.0)


class SlackPosts:
    """Sends, finds and deletes the messages and files of one question."""

    def __init__(self, api: SlackApi, request: Request, post_log: PostLog) -> None:
        self._api = api
        self._post_log = post_log
        self._address = SlackAddress.of(request)
        self._oldest = self._address.ts or f"{max(0, request.asked_at - _CLOCK_SKEW):.6f}"

    async def post(self, part: str, content: Json) -> str:
        """Returns the message's ts, or a placeholder if it was sent by response_url."""
        if self._address.by_url:
            return await self._post_log.once(part, self._response(content))
        return await self._post_log.once(part, self.message(content))

    def message(self, content: Json) -> Post:
        async def send(key: str) -> str:
            reply = await attempt(
                self._api.client.chat_postMessage,
                channel=self._address.channel,
                thread_ts=self._address.thread_ts or None,
                metadata={"event_type": _EVENT_TYPE, "event_payload": {"key": key}},
                **content,
                **NO_UNFURL,
            )
            return str(reply["ts"])

        return Post(send, self.find, self.delete)

    def _response(self, content: Json) -> Post:
        async def send(key: str) -> str:
            kind = "ephemeral" if self._address.route == "asker_only" else "in_channel"
            how = {"response_type": kind, "replace_original": False, **NO_UNFURL}
            await self._api.respond(self._address.response_url, content | how)
            return key

        async def find(key: str) -> list[str]:
            return []  # the bot cannot read this channel, so a doubtful post is sent again

        return Post(send, find, self.delete)

    @retry(
        retry=retry_if_exception_type(SlackUnavailable),
        wait=wait_chain(*map(wait_fixed, _UPLOAD_PAUSES)),
        stop=stop_after_attempt(len(_UPLOAD_PAUSES) + 1),
        reraise=True,
    )
    async def upload(self, part: str, file: Attachment) -> None:
        # A file carries no metadata, so every attempt uses one file id, which Slack shares once.
        name = f"{part}:id"
        file_id = await self._post_log.recall(name) or await self._post_log.note(
            name, await self._api.store_file(file.name, file.content)
        )

        async def send(key: str) -> str:
            await attempt(
                self._api.client.files_completeUploadExternal,
                files=[{"id": file_id, "title": file.name}],
                channel_id=self._address.channel,
                thread_ts=self._address.thread_ts or None,
            )
            return file_id

        async def find(key: str) -> list[str]:
            shares = await self._search(
                lambda message: any(each.get("id") == file_id for each in message.get("files", ()))
            )
            return [file_id] if shares else []

        await self._post_log.once(part, Post(send, find, self.delete))

    async def find(self, key: str) -> list[str]:
        return await self._search(
            lambda message: (message.get("metadata") or {}).get("event_payload") == {"key": key}
        )

    async def _search(self, matches: Callable[[Json], bool]) -> list[str]:
        messages = self._api.messages(self._address.channel, self._address.thread_ts, self._oldest)
        try:
            return sorted({message["ts"] async for message in messages if matches(message)})
        except SlackRefusal as refusal:
            # Post anyway: a duplicate is better than no answer, and a lost thread will raise.
            log.warning("Cannot look in Slack for a post that may have arrived: %s", refusal.code)
            return []

    async def delete(self, ts: str) -> None:
        try:
            await call(self._api.client.chat_delete, channel=self._address.channel, ts=ts)
        except SlackRefusal as refusal:
            if refusal.code != "message_not_found":
                log.warning("Cannot delete a message of the bot's in Slack: %s", refusal.code)
