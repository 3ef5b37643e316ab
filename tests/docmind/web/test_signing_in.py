"""Who gets in, and as whom, through the real `docmind web` beside a real Slack service."""

import asyncio
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import aiohttp
import pytest
from joserfc.jwk import ECKey

from bots.web.person import WebAddress
from bots.web.sign_ins import SignIns
from bots.web.transcripts import Transcripts
from docmind.audit.log import AuditLog
from docmind.queue.inbox import Inbox
from docmind.web.guard import COOKIE
from tests.support.browser import web_page
from tests.support.service import configured, run, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown

RULES = """
[access]
default = "staff"
admins = ["web:admin@other.org"]
workspaces = ["web:example.com"]
[profiles.staff]
[profiles.guests]
users = ["web:guest@other.org"]
groups = ["web:partners", "slack:S1"]
"""


@asynccontextmanager
async def visitor():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield session


async def is_in(session, web):
    async with session.get(web.url, allow_redirects=False) as response:
        return response.status == 200


async def follow(session, link):
    """Does what the link's page does in a browser. Returns the last page's text."""
    address, _, token = link.partition("?token=")
    async with session.post(address, data={"token": token}) as response:
        return await response.text()


async def test_links_and_the_provider_admit_only_whom_the_rules_name(env, provider, redis):
    async with SlackStandIn() as slack:
        slack.groups = {"S1": ["U1"]}
        env = configured(env, RULES) | provider.env | slack.env
        async with web_page(env, "web", "--no-worker") as web, serving(env):
            await check_the_operators_link(web, env, redis)
            await check_console(web, slack, redis, env)
            await check_the_provider(web, provider)
            assert web.link[-20:] not in web.log() and '"error"' not in web.log()


async def check_the_operators_link(web, env, redis):
    async with visitor() as operator, visitor() as other:
        for path in ("", "/activity", "/media/a.csv", "/_stcore/metrics"):
            async with other.get(web.url + path) as response:
                assert response.url.path == "/sign-in"
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await other.ws_connect(f"{web.url}/_stcore/stream")
        async with other.get(web.link) as preview:  # as Slack and Discord fetch it
            assert "default-src 'self'" in preview.headers["Content-Security-Policy"]
        assert not await is_in(other, web)

        await follow(operator, web.link)
        assert await is_in(operator, web)
        assert "has been used already" in await follow(other, web.link)
        assert not await is_in(other, web)
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await operator.ws_connect(f"{web.url}/_stcore/stream", origin="http://127.0.0.1:9")

        [session] = await redis.keys("docmind:web:session:*")
        assert 0 < await redis.ttl(session) <= 12 * 3600
        await redis.pexpire(session, 1)
        await asyncio.sleep(0.01)
        assert not await is_in(operator, web)
        await follow(operator, (await run(env, "web", "--link")).out.strip())
        assert await is_in(operator, web)


async def check_console(web, slack, redis, env):
    thread = await slack.mention("console")
    [refusal] = await until(lambda: slack.answers("C1", thread))
    assert "in a direct message" in shown(refusal) and "token" not in str(refusal)

    await slack.say("console", channel="D1")
    [message] = await until(lambda: slack.answers("D1", None))
    link = re.search(r"http://\S+?token=\w+", shown(message))[0]
    [stored] = await redis.keys("docmind:web:link:*")
    assert 0 < await redis.ttl(stored) <= 600
    async with visitor() as person, visitor() as other:
        await follow(person, link)
        await follow(other, link)
        assert (await is_in(person, web), await is_in(other, web)) == (True, False)
        session = next(each.value for each in person.cookie_jar if each.key == COOKIE)

    # What they ask on the page is answered by `serve`, under the rights of their Slack groups.
    settings = settings_from(env)
    signed_in = await SignIns(redis, settings).person(session)
    request = signed_in.request("conversation", "1", "Who am I?")
    await Inbox(redis, settings).submit(request)

    async def answer():
        turns = await Transcripts(redis, 60).turns(WebAddress.of(request))
        return turns and turns[0].answer

    assert "Who am I?" in (await until(answer)).text
    [(_, entry, _)] = await AuditLog(redis, settings).get([request.question.id])
    assert (entry.user, entry.profile) == ("slack:U1", "guests")


async def check_the_provider(web, provider):
    async def outcome(email, **claims):
        provider.claims = {"email": email, **claims}
        async with visitor() as session, session.get(f"{web.url}/sign-in/company") as response:
            return "in" if await is_in(session, web) else await response.text()

    for email in ("Anyone@Example.com", "guest@other.org", "admin@other.org"):
        assert await outcome(email) == "in"
    assert await outcome("member@other.org", groups=["partners"]) == "in"
    provider.userinfo = {"groups": ["partners"]}
    assert await outcome("member@other.org") == "in"
    for email in ("stranger@other.org", "a@example.com.other.org", "a@notexample.com"):
        assert f"No access rule admits web:{email}" in await outcome(email, groups=["others"])
    assert "no verified email" in await outcome("guest@other.org", email_verified=False)
    assert "no verified email" in await outcome("operator")
    for wrong in ({"aud": "another"}, {"iss": "another"}, {"nonce": "another"}, {"exp": 1}):
        assert "did not succeed" in await outcome("guest@other.org", **wrong)
    provider.signing_key = ECKey.generate_key("P-256", {"kid": "1"})
    assert "did not succeed" in await outcome("guest@other.org")


async def test_a_taken_port_and_half_a_provider_are_named(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash, half = await asyncio.gather(
            run(env, "web", "--port", str(taken.getsockname()[1])),
            run(env | {"DOCMIND_OIDC_CLIENT_ID": "a"}, "web"),
        )
    assert clash.code == 2 and "Give another --port" in clash.err
    assert half.code == 2 and "DOCMIND_OIDC_ISSUER is not set" in half.err


def test_without_the_extra_the_command_says_how_to_install_it():
    code = "import sys; sys.modules['streamlit'] = None; from docmind.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", code, "web"], capture_output=True, text=True)
    assert ran.returncode == 2 and "docmind[web]" in ran.stderr
