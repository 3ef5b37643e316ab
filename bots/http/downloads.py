"""Fetches a file that someone shared, from the platform's own hosts only and within limits."""

import asyncio
import io
from collections.abc import Callable, Mapping
from typing import NamedTuple

import aiohttp
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_incrementing
from yarl import URL

from bots import notices
from bots.http.proxy import ProxyConnector
from config.messages import Message
from graph.language import Phrase

MAX_FILES = 10  # read from a thread's history; also both platforms' limit for a message
_SECONDS = 120
_TRIES = 3
_REDIRECTS = 5

# The headers to send to a URL, or None if it must not be called at all.
Admission = Callable[[URL], Mapping[str, str] | None]

_FILE_TOO_LARGE = Message("It is over the limit of {size} MB. Send the part that matters.")


class NotDownloaded(Exception):
    """A file could not be fetched. `why` is for the asker, and never holds a signed link."""

    def __init__(self, why: Message | Phrase) -> None:
        super().__init__(why("en"))
        self.why = why


class DownloadDenied(NotDownloaded):
    """The host refused the download. Each platform interprets the status in its own way."""

    def __init__(self, status: int) -> None:
        super().__init__(notices.FILE_GONE)
        self.status = status


class Download(NamedTuple):
    """A downloaded file."""

    content: bytes
    is_page: bool  # HTML that was served to be shown, not saved


def is_media(mime_type: str | None) -> bool:
    """Whether it is a picture, video or sound, which has no text that the bot could read."""
    return (mime_type or "").startswith(("image/", "video/", "audio/"))


def is_at(url: URL, *domains: str, base_url: str | None = None) -> bool:
    """Whether `url` is HTTPS within one of `domains`, or on the very server of `base_url`."""
    if url.user is not None or url.password is not None:
        return False
    server = (url.scheme, url.raw_host, url.port)
    if base_url and server == ((base := URL(base_url)).scheme, base.raw_host, base.port):
        return True
    within = any(f".{url.raw_host}".endswith(f".{domain}") for domain in domains)
    return within and url.scheme == "https" and url.port == 443


async def download(url: str, admit: Admission, limit: int, proxy: str | None = None) -> Download:
    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=30)
    jar = aiohttp.DummyCookieJar()
    try:
        async with (
            asyncio.timeout(_SECONDS),
            aiohttp.ClientSession(
                connector=ProxyConnector(), timeout=timeout, cookie_jar=jar, proxy=proxy
            ) as session,
        ):
            return await _follow(session, URL(url), admit, limit)
    except (aiohttp.ClientError, TimeoutError):
        raise NotDownloaded(notices.FILE_UNREACHABLE) from None
    except ValueError:  # not a URL
        raise NotDownloaded(notices.FILE_ELSEWHERE) from None


@retry(
    retry=retry_if_exception_type((aiohttp.ClientError, TimeoutError)),
    wait=wait_incrementing(0.5, 0.5),
    stop=stop_after_attempt(_TRIES),
    reraise=True,
)
async def _follow(
    session: aiohttp.ClientSession, url: URL, admit: Admission, limit: int
) -> Download:
    for _ in range(_REDIRECTS):
        if (headers := admit(url)) is None:
            raise NotDownloaded(notices.FILE_ELSEWHERE)
        async with session.get(url, headers=headers, allow_redirects=False) as reply:
            if reply.status == 200:
                saved = reply.headers.get("Content-Disposition", "").startswith("attachment")
                is_page = reply.content_type == "text/html" and not saved
                return Download(await _body(reply, limit), is_page)
            if reply.status >= 500 or reply.status in (407, 408, 429):
                reply.raise_for_status()
            if not (300 <= reply.status < 400 and "Location" in reply.headers):
                raise DownloadDenied(reply.status)
            url = url.join(URL(reply.headers["Location"]))
    raise NotDownloaded(notices.FILE_UNREACHABLE)


async def _body(reply: aiohttp.ClientResponse, limit: int) -> bytes:
    """Counted as it arrives, since a declared size may be wrong or that of compressed bytes."""
    content = io.BytesIO()  # unlike a bytearray, it gives its bytes without a copy
    async for chunk in reply.content.iter_chunked(1 << 16):
        content.write(chunk)
        if content.tell() > limit:
            raise too_large(limit)
    return content.getvalue()


def too_large(limit: int) -> NotDownloaded:
    size = f"{limit / 1e6:g}"
    return NotDownloaded(_FILE_TOO_LARGE.with_fields(size=size))
