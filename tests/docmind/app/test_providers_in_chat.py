"""The main job through `serve`, on both platforms, against strict stand-ins of the providers."""

import pytest

from tests.support.discord import DiscordStandIn
from tests.support.model import query, say
from tests.support.providers import DeepSeek, Gemini, OpenAI, using
from tests.support.service import serving, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown

TOP = "SELECT product_name, amount FROM sales_data ORDER BY amount DESC LIMIT 1"
WHERE = "SELECT region FROM sales_data ORDER BY amount DESC LIMIT 1"


@pytest.mark.parametrize("kind", [OpenAI, Gemini, DeepSeek])
async def test_a_question_and_a_follow_up_after_a_restart(env, kind):
    async with kind() as provider, SlackStandIn() as slack, DiscordStandIn() as discord:
        env = using(env, provider) | slack.env | discord.env
        for platform in ("Slack", "Discord"):
            provider.script(query(TOP), say(f"The top sale, {platform}, was 1800.00."))
        async with serving(env):
            await until(lambda: discord.ready)
            in_slack = await slack.mention("What was the top sale?")
            await until(lambda: slack.answers("C1", in_slack))
            in_discord = (await discord.mention("What was the top sale?")).id
            await until(lambda: discord.answers(in_discord))
        await until(lambda: not discord.connected)

        for platform in ("Slack", "Discord"):
            provider.script(query(WHERE), say(f"Here is its region, {platform}."))
        async with serving(env):
            await until(lambda: discord.ready)
            await slack.say("And where?", thread=in_slack)
            await until(lambda: len(slack.answers("C1", in_slack)) == 2)
            await discord.say("And where?", in_discord)
            await until(lambda: len(discord.answers(in_discord)) == 2)

    assert provider.refusals == [] and len(provider.requests) == 8
    for first, second in (
        [shown(each) for each in slack.answers("C1", in_slack)],
        [each.text for each in discord.answers(in_discord)],
    ):
        assert "was 1800.00." in first and "智能助手" in first and "华东" in second
        assert "thought-" not in first + second
    # Each follow-up began with its own thread, and with what the provider had attached to it.
    for request, platform in ((provider.requests[4], "Slack"), (provider.requests[6], "Discord")):
        assert f"The top sale, {platform}" in str(request)
        assert any(each in str(request) for each in ("thought-", "signature-"))
