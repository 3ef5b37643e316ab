"""Slack's entry in the registry of platforms."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated

import typer

from bots.spec import Adapter, PlatformSpec
from config.platforms import IdForm


def _adapter() -> Adapter:
    from bots.slack.doctor import check
    from bots.slack.receiving.gateway import SlackGateway
    from bots.slack.sending.sender import SlackSender

    return Adapter(SlackGateway, SlackSender, check)


async def _setup(
    _load_settings: object,
    url: Annotated[
        str | None, typer.Option(help="DocMind's public address, to use HTTP and not Socket Mode.")
    ] = None,
) -> str:
    """Print the app's manifest, and the link that creates the app."""
    from bots.slack.setup import instructions

    return instructions(url)


def _missing(names: Collection[str], gateway: bool) -> Iterator[str]:
    has_transport = "SLACK_APP_TOKEN" in names or "SLACK_SIGNING_SECRET" in names
    if has_transport and "SLACK_BOT_TOKEN" not in names:
        yield "SLACK_BOT_TOKEN is not set. `docmind setup slack` shows where to get it."
    elif gateway and "SLACK_BOT_TOKEN" in names and not has_transport:
        yield "Slack needs SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP) as well."


def _invalid(values: Mapping[str, str]) -> Iterator[str]:
    if values.get("SLACK_BOT_TOKEN", "").startswith(("xapp-", "xoxp-")):
        yield "SLACK_BOT_TOKEN: this is another kind of token; the bot's starts with xoxb-"
    if values.get("SLACK_APP_TOKEN", "").startswith("xox"):
        yield "SLACK_APP_TOKEN: this is another kind of token; the app's starts with xapp-"


SLACK = PlatformSpec(
    name="slack",
    usual_variables=("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"),
    ids={
        "user": IdForm("[UW][A-Za-z0-9_]+", "U012"),
        "channel": IdForm("[CGD][A-Za-z0-9_]+", "C034"),
        "group": IdForm("S[A-Za-z0-9_]+", "S078"),
        "workspace": IdForm("[TE][A-Za-z0-9_]+", "T012"),
    },
    missing=_missing,
    invalid=_invalid,
    adapter=_adapter,
    setup=_setup,
    opens_direct_messages=True,
)
