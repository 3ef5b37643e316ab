"""Discord buttons. Each id holds the action and the question, so they survive a restart."""

from collections.abc import Mapping

import discord

from bots.platform import OPTIONS, Action
from bots.rendering.text import utf16_length
from tools.text import shorten

_ROW = 5
_MAX_LABEL = 80
_STYLES = {
    Action.RUN: discord.ButtonStyle.primary,
    Action.CONFIRM: discord.ButtonStyle.success,
    Action.ACCEPT: discord.ButtonStyle.success,
}


def view_of(labels: Mapping[Action, str], question_id: str, tag: str) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    across = _ROW if len(labels) <= _ROW else _ROW - 1  # so that 👍 and 👎 share a row
    for place, (action, text) in enumerate(labels.items()):
        custom_id = f"{action}:{question_id}:{tag}"
        label = shorten(text, _MAX_LABEL, utf16_length)
        style = _STYLES.get(action, discord.ButtonStyle.secondary)
        view.add_item(
            discord.ui.Button(label=label, style=style, custom_id=custom_id, row=place // across)
        )
    view.stop()  # or discord.py would keep it for ever, waiting for presses
    return view


def disabled(message: discord.Message, chosen: Action) -> discord.ui.View:
    """The message's buttons, greyed out. They stay, because a retry finds it by their ids."""
    view = discord.ui.View.from_message(message, timeout=None)
    for item in view.children:
        if isinstance(item, discord.ui.Button):
            item.disabled = True
            if chosen in OPTIONS and (item.custom_id or "").startswith(f"{chosen}:"):
                item.style = discord.ButtonStyle.success
    view.stop()
    return view


def pressed(custom_id: str) -> tuple[Action, str] | None:
    """The action and question id of one of these buttons."""
    action, _, rest = custom_id.partition(":")
    question_id = rest.rpartition(":")[0]
    return (Action(action), question_id) if action in set(Action) and question_id else None


def tagged(message: discord.Message, tag: str) -> bool:
    rows = (row for row in message.components if isinstance(row, discord.ActionRow))
    return any((item.custom_id or "").endswith(f":{tag}") for row in rows for item in row.children)
