import json
import re
from urllib.parse import parse_qs, urlsplit

import jsonschema
import pytest

from bots.slack.doctor import check
from bots.slack.setup import instructions
from config.errors import SetupError
from config.file import ConfigFile
from config.settings import Settings
from tests.support.shared import shared_path
from tests.support.slack import Fault
from tests.support.slack_workspace import SCOPES


def manifest_in(text):
    printed, _ = json.JSONDecoder().raw_decode(text[text.index("{") :])
    link = re.search(r"https://api\.slack\.com/\S+", text)[0]
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0]) == printed
    return printed


async def problems(env):
    checks = await check(Settings(**{name.lower(): value for name, value in env.items()}))
    assert checks
    return [each for each in checks if each.fix]


@pytest.mark.parametrize("url", [None, "https://bot.example.com"])
def test_the_manifest_is_valid_and_asks_for_the_scopes_in_use(url):
    manifest = manifest_in(instructions(url))
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == SCOPES
    assert manifest["settings"]["socket_mode_enabled"] == (url is None)
    schema = shared_path("specs/slack-manifest/manifest.schema.1.0.0.json")
    jsonschema.validate(manifest, json.loads(schema.read_text()))


@pytest.mark.parametrize("end", ["", "/", "/slack/events", "/slack/events/"])
def test_every_request_goes_to_one_url(end):
    manifest = manifest_in(instructions(f"https://example.com/bot{end}"))
    assert json.dumps(manifest).count('"https://example.com/bot/slack/events"') == 3


@pytest.mark.parametrize("url", ["http://example.com", "example.com", "https://[", "https://"])
def test_an_address_that_slack_would_refuse_is_an_error(url):
    with pytest.raises(SetupError, match="HTTPS"):
        instructions(url)


async def test_the_doctor_passes_a_good_app_and_posts_nothing(slack):
    assert await problems(slack.env) == []
    assert [method for method, _ in slack.calls] == ["auth.test", "apps.connections.open"]


async def test_the_doctor_names_each_missing_scope(slack):
    slack.scopes -= {"chat:write", "reactions:write"}
    found = [(each.found.split()[0], each.warning) for each in await problems(slack.env)]
    assert found == [("chat:write", False), ("reactions:write", True)]


async def test_the_doctor_checks_user_groups_only_if_a_profile_names_one(slack):
    named = {"file": ConfigFile(profiles={"hr": {"groups": ["slack:S1", "slack:S2"]}})}
    slack.groups["S1"] = {"U1"}
    [problem] = await problems(slack.env | named)
    assert problem.found.endswith(": slack:S2")
    slack.scopes.remove("usergroups:read")
    assert [each.warning for each in await problems(slack.env)] == [True]
    assert [each.warning for each in await problems(slack.env | named)] == [False, False]


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
@pytest.mark.parametrize("value", ["wrong-secret", None])
async def test_the_doctor_names_a_bad_token(slack, name, value):
    [problem] = await problems(slack.env | {name: value})
    assert name in problem.fix and "wrong-secret" not in str(problem)


async def test_the_doctor_tells_an_outage_from_a_bad_token(slack):
    slack.fail("auth.test", Fault.SERVER_ERROR)
    [problem] = await problems(slack.env)
    assert "network" in problem.fix
