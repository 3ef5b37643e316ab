"""The files that people share in Discord: which a message has, and their content."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath

import aiohttp
import discord
from yarl import URL

from bots import notices
from bots.discord.client import Client, is_permanent, with_retries
from bots.http.downloads import DownloadDenied, NotDownloaded, download, is_at, is_media
from graph.question import SharedFile

_DISCORD = ("discordapp.com", "discordapp.net", "discord.com")


def files_of(
    message: discord.Message,
    forwarded: Sequence[discord.Attachment] | None = None,
    *,
    media: bool = True,
) -> tuple[SharedFile, ...]:
    """The message's own files or, if they are given, those that it forwards."""
    return tuple(
        SharedFile(
            name=_name(each),
            size=each.size,
            reference=f"{message.channel.id} {message.id} {each.id} {each.url}",
        )
        for each in (message.attachments if forwarded is None else forwarded)
        if media or not is_media(each.content_type)
    )


def same_file(one: SharedFile, other: SharedFile) -> bool:
    """Compares the ids, since each reading of a message may sign its links anew."""
    return one.reference.split(" ")[:3] == other.reference.split(" ")[:3]


async def download_file(
    client: Client, file: SharedFile, limit: int, base_url: str | None
) -> bytes:
    def admit(url: URL) -> Mapping[str, str] | None:
        # A signed link needs no token.
        return {} if is_at(url, *_DISCORD, base_url=base_url) else None

    *ids, link = file.reference.split(" ", 3)
    try:
        # Try the stored link first, since getting a new one needs Read Message History.
        return (await download(link, admit, limit)).content
    except DownloadDenied:
        link = await _fresh_link(client, *map(int, ids))
    return (await download(link, admit, limit)).content


async def _fresh_link(client: Client, channel: int, message: int, attachment: int) -> str:
    """Links expire, and a question may have waited for longer."""
    fetch = partial(client.get_partial_messageable(channel).fetch_message, message)
    try:
        found = await with_retries(fetch)
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        raise NotDownloaded(
            notices.FILE_GONE if is_permanent(error) else notices.FILE_UNREACHABLE
        ) from None
    forwarded = (each for snapshot in found.message_snapshots for each in snapshot.attachments)
    for each in (*found.attachments, *forwarded):
        if each.id == attachment:
            return each.url
    raise NotDownloaded(notices.FILE_GONE)


def _name(attachment: discord.Attachment) -> str:
    """Discord strips a file name of Chinese and the like, and keeps the original as its title."""
    suffix = PurePosixPath(f"x{attachment.filename}").suffix
    title = attachment.title
    return title.removesuffix(suffix) + suffix if title else attachment.filename
