"""Where in Slack a question is answered."""

from typing import Literal, Self

from bots.platform import BaseAddress


class SlackAddress(BaseAddress):
    """The channel and thread to answer in, and the route by which to post there."""

    team: str  # the workspace that installed the app, whoever asks
    channel: str
    bot: str  # the bot's own user id
    bot_id: str = ""  # the only mark on what it posts by response_url
    enterprise: str = ""  # the workspace's Enterprise Grid organisation
    shared: bool = False  # the event said that another organisation is in the conversation
    thread_ts: str = ""  # empty: answer in the channel itself
    ts: str = ""  # the message that asked; a slash command has none
    response_url: str = ""  # a slash command's, kept only while the bot may need it
    # Where the bot is not a member it answers by response_url: to the asker only, unless Slack
    # tells who else would read it.
    route: Literal["api", "response_url", "asker_only"] = "api"
    asker_name: str = ""
    files: Literal["listed", "unknown"] = "listed"  # `app_mention` may omit files and attachments

    @property
    def direct(self) -> bool:
        return self.channel.startswith("D")

    @property
    def by_url(self) -> bool:
        """Whether the bot turned out not to be in the channel."""
        return self.route != "api"

    @property
    def thread_id(self) -> str:
        """A direct message is one rolling conversation, whatever threads it has."""
        channel = f"slack:{self.team}:{self.channel}"
        return channel if self.direct else f"{channel}:{self.thread_ts}"

    @property
    def queue_id(self) -> str:
        """The queue in which a channel's commands and scheduled runs wait for a thread."""
        return f"slack:{self.team}:{self.channel}:commands"

    def channel_only(self) -> Self:
        """A copy that names only the channel, and so stays valid for later posts."""
        lasting = {"team", "channel", "bot", "bot_id", "enterprise"}
        return self.model_validate(self.model_dump(include=lasting))
