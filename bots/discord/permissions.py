"""What the bot needs Discord to allow, under the names that Discord's settings show."""

import discord

from config.messages import Language, Message, translate

CONTENT = "message_content"  # an intent; the others are permissions
NAMES = {
    "view_channel": Message("View Channel"),
    "send_messages": Message("Send Messages"),
    "create_public_threads": Message("Create Public Threads"),
    "send_messages_in_threads": Message("Send Messages in Threads"),
    "read_message_history": Message("Read Message History"),
    "attach_files": Message("Attach Files"),
    "embed_links": Message("Embed Links"),
    "add_reactions": Message("Add Reactions"),
    CONTENT: Message("Message Content Intent"),
}
PERMISSIONS = tuple(name for name in NAMES if name != CONTENT)
FOR_THREADS = ("create_public_threads", "send_messages_in_threads")


def lacking(granted: discord.Permissions, *wanted: str) -> tuple[str, ...]:
    return tuple(name for name in wanted if not getattr(granted, name))


def listed(rights: tuple[str, ...], language: Language = "en") -> str:
    if language == "en":
        return ", ".join(NAMES[right].english for right in rights)
    names = (NAMES[right] for right in rights)
    return translate(language, ", ").join(
        translate(language, "{name} ({english})", name=name(language), english=name.english)
        for name in names
    )
