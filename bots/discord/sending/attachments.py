"""Attachments: Discord's limits on them, and what to say when one is refused."""

import io
from collections.abc import Sequence

import discord

from bots.discord import permissions
from bots.platform import Attachment
from bots.rendering.text import one_line
from config.messages import Language, Message
from tools.text import shorten

MAX_FILES = 10
MAX_BYTES = 10_000_000  # Discord allows 10 MiB a file; we apply this to a whole message
REFUSAL_CHARS = 150  # every message leaves this much room for `refusal`
_TOO_LARGE = 40005

_FILES_TOO_LARGE = Message(
    "I could not attach {names}: too large for Discord. Ask for fewer rows or columns."
)
_FILES_FORBIDDEN = Message("I could not attach {names}: I am missing {rights} here.")
_FILES_REFUSED = Message("I could not attach {names}: Discord refused the upload.")


def uploads(files: Sequence[Attachment]) -> list[discord.File]:
    return [discord.File(io.BytesIO(file.content), file.name) for file in files]


def fit_together(files: Sequence[Attachment]) -> bool:
    return len(files) <= MAX_FILES and sum(len(file.content) for file in files) <= MAX_BYTES


def refusal(error: discord.HTTPException, files: Sequence[Attachment], language: Language) -> str:
    names = shorten(one_line(", ".join(file.name for file in files)), 40)
    if error.status == 413 or error.code == _TOO_LARGE:
        return _FILES_TOO_LARGE(language, names=names)
    if error.status == 403:
        rights = permissions.listed(("attach_files",), language)
        return _FILES_FORBIDDEN(language, names=names, rights=rights)
    return _FILES_REFUSED(language, names=names)
