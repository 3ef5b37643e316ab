"""The files that people share in Slack: which a message has, and their content."""

from collections.abc import Mapping
from contextlib import suppress

from yarl import URL

from bots.http.downloads import DownloadDenied, NotDownloaded, download, is_at, is_media
from bots.notices import FILE_ELSEWHERE, FILE_GONE, FILE_UNREACHABLE
from bots.slack.api import Json, SlackApi, SlackRefusal, SlackUnavailable, call
from config.messages import Message
from config.settings import Settings
from graph.question import SharedFile

_SLACK = ("slack.com", "slack-gov.com")
_STORAGE = ("slack-files.com", "slack-edge.com")  # signed links, which need no token

_FILE_FORBIDDEN = Message(
    "Slack did not let me download it. Whoever runs DocMind should check that the app has the "
    "scope `files:read`, and reinstall it. Then send the file again."
)


def files_of(message: Json, *, media: bool = True) -> tuple[SharedFile, ...]:
    return tuple(
        _shared(file)
        for file in message.get("files") or ()
        if file.get("mode") != "tombstone" and (media or not is_media(file.get("mimetype")))
    )


class SlackFiles:
    """Looks up and downloads the files that people share."""

    def __init__(self, api: SlackApi, settings: Settings) -> None:
        self._api = api
        self._base_url = settings.slack_api_url

    async def described(self, file: SharedFile) -> SharedFile:
        """In Slack Connect an event gives only the file's id."""
        if not file.name:
            with suppress(SlackRefusal):  # `download` will fail too, and tell the asker why
                return await self._look_up(file)
        return file

    async def download(self, file: SharedFile, limit: int) -> bytes:
        try:
            if not _has_link(file):
                file = await self._look_up(file)
            if not _has_link(file):
                raise NotDownloaded(FILE_ELSEWHERE)
            got = await download(file.reference, self._admit, limit, self._api.client.proxy)
        except SlackRefusal as refusal:
            gone = refusal.code in ("file_not_found", "file_deleted")
            raise NotDownloaded(FILE_GONE if gone else _FILE_FORBIDDEN) from None
        except SlackUnavailable:
            raise NotDownloaded(FILE_UNREACHABLE) from None
        except DownloadDenied as denial:
            forbidden = denial.status in (401, 403)
            raise NotDownloaded(_FILE_FORBIDDEN if forbidden else FILE_GONE) from None
        # Without the scope, Slack answers 200 with its login page.
        if got.is_page and len(got.content) != file.size:
            raise NotDownloaded(_FILE_FORBIDDEN)
        return got.content

    async def _look_up(self, file: SharedFile) -> SharedFile:
        return _shared((await call(self._api.client.files_info, file=file.reference))["file"])

    def _admit(self, url: URL) -> Mapping[str, str] | None:
        if is_at(url, *_SLACK, base_url=self._base_url):
            return {"Authorization": f"Bearer {self._api.client.token}"}
        return {} if is_at(url, *_STORAGE) else None


def _shared(file: Json) -> SharedFile:
    name = file.get("name") or ""
    if file.get("mode") == "snippet" and "." not in name:
        suffix = file["filetype"] if file.get("filetype") in ("csv", "tsv") else "txt"
        name = f"{name or 'snippet'}.{suffix}"
    link = file.get("url_private_download") or file.get("url_private")
    reference = link if name and link else file.get("id", "")
    return SharedFile(name=name, size=file.get("size") or 0, reference=reference)


def _has_link(file: SharedFile) -> bool:
    return "://" in file.reference
