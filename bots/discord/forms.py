"""The modal in which someone who pressed a button types a line or two."""

from typing import Any

import discord

from bots.platform import Form
from bots.rendering.text import utf16_length
from tools.text import shorten

_MAX_TITLE = 44  # and of a label, with room for an ellipsis


def modal(form: Form, custom_id: str) -> discord.ui.Modal:
    """It takes the id of the button, so that any gateway can take the submission."""
    made = discord.ui.Modal(
        title=shorten(form.title, _MAX_TITLE, utf16_length), custom_id=custom_id
    )
    field: discord.ui.TextInput[Any] = discord.ui.TextInput(
        custom_id="text",
        style=discord.TextStyle.paragraph,
        default=shorten(form.draft, form.most_chars - 1, utf16_length) or None,
        max_length=form.most_chars,
    )
    label = shorten(form.label, _MAX_TITLE, utf16_length)
    made.add_item(discord.ui.Label(text=label, component=field))
    made.stop()  # or discord.py would keep it for ever, waiting for the submission
    return made


def typed_in(submission: dict[str, Any]) -> str:
    return str(submission["components"][0]["component"].get("value") or "")
