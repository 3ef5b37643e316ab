"""Discord buttons. Each id holds the action and the question, so they survive a restart."""

from collections.abc import Sequence

import discord

from bots.notices import BUTTONS
from bots.platform import Action
from graph.language import Language

_ROW = 5
_STYLES = {
    Action.RUN: discord.ButtonStyle.primary,
    Action.CONFIRM: discord.ButtonStyle.success,
}


def view_of(
    actions: Sequence[Action], question_id: str, language: Language, tag: str
) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for place, action in enumerate(actions):
        custom_id = f"{action}:{question_id}:{tag}"
        label = BUTTONS[action](language)
        style = _STYLES.get(action, discord.ButtonStyle.secondary)
        view.add_item(
            discord.ui.Button(label=label, style=style, custom_id=custom_id, row=place // _ROW)
        )
    view.stop()  # or discord.py would keep it for ever, waiting for presses
    return view


def disabled(message: discord.Message) -> discord.ui.View:
    """The message's buttons, greyed out. They stay, because a retry finds it by their ids."""
    view = discord.ui.View.from_message(message, timeout=None)
    for item in view.children:
        if isinstance(item, discord.ui.Button):
            item.disabled = True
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
