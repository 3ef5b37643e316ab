"""Files that people drop into Slack, through the real service."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bots.http.downloads import NotDownloaded
from bots.slack.reading.shared_files import files_of
from bots.slack.sending.sender import SlackSender
from tests.support.service import configured, serving, settings_from, until
from tests.support.slack import Fault
from tests.support.slack_rules import shown
from tests.support.slack_workspace import BOT
from tests.support.thread_files import KEYWORDS_ONLY, MINUTES, PLAN, researcher

ASK = "What is the launch codename and venue?"


@pytest.fixture
def env(env, slack, model):
    model.respond = researcher
    return env | slack.env | KEYWORDS_ONLY


@pytest.fixture
async def download(env, redis):
    sender = SlackSender(settings_from(env), redis)
    yield lambda file, limit=1000: sender.download(*files_of({"files": [file]}), limit)
    await sender.close()


async def said(slack, thread, number=1, channel="C1"):
    await until(lambda: len(slack.answers(channel, thread)) >= number)
    return shown(slack.answers(channel, thread)[number - 1])


async def test_a_file_is_known_in_its_thread_only_until_forget(env, slack, model):
    async with serving(env):
        thread = await slack.mention("", files=[slack.file("plan.txt", PLAN)])
        assert await said(slack, thread) == "I have read `plan.txt`. Ask me about it here."
        await slack.say("", thread=thread, files=[slack.file("cat.png", b"png")])
        await slack.say("", thread=thread, files=[slack.file("minutes.md", MINUTES)])
        assert "I have read `minutes.md`" in await said(slack, thread, 2)
        assert not model.requests
    async with serving(env):
        await slack.say(ASK, thread=thread)
        assert "Found Bluebird and Lisbon" in await said(slack, thread, 3)
        other = await slack.mention(ASK, files=[slack.file("plan.txt", MINUTES)])
        assert "Found Lisbon" in await said(slack, other)
        assert "Found nothing" in await said(slack, await slack.mention(ASK))

        await slack.say("forget", thread=thread)
        await slack.say(ASK, thread=thread)
        assert "Found nothing" in await said(slack, thread, 5)
        await slack.say(ASK, thread=other)
        assert "Found Lisbon" in await said(slack, other, 2)


async def test_a_file_is_not_read_where_documents_are_off(env, slack):
    rules = '[profiles.a]\ndisabled_tools = ["query_knowledge_base"]\nchannels = ["slack:C1"]'
    async with serving(configured(env, rules)):
        thread = await slack.mention("", files=[slack.file("plan.txt", PLAN)])
        assert (await said(slack, thread)).startswith("I do not read files here")


async def test_every_way_in_which_slack_announces_a_file(env, slack):
    async def mention_first(twin_comes):
        plan = [slack.file("plan.txt", PLAN)]
        message = slack.add("C1", user="U1", text=f"<@{BOT}> {ASK}", files=plan)
        await slack.event({**message, "type": "app_mention", "files": None})
        if twin_comes:
            await slack.event({**message, "subtype": "file_share"})
        return message["ts"]

    async with serving(env):
        for twin_comes in (True, False):
            assert "Bluebird" in await said(slack, await mention_first(twin_comes))

        connect = {"id": slack.file("plan.txt", PLAN)["id"], "file_access": "check_file_info"}
        assert "Bluebird" in await said(slack, await slack.mention(ASK, files=[connect]))

        both = [slack.file("notes.txt", PLAN), slack.file("notes.txt", MINUTES)]
        await slack.say(ASK, channel="D1", files=both)
        assert "Bluebird and Lisbon" in await said(slack, None, 1, "D1")
        await slack.say("new", channel="D1")
        await slack.say(ASK, channel="D1")
        assert "Found nothing" in await said(slack, None, 3, "D1")


async def test_a_peoples_files_are_read_on_a_mention_and_stay_forgotten(env, slack):
    async with serving(env):
        thread = await slack.say("", user="U2", files=[slack.file("plan.txt", PLAN)])
        more = [slack.file("minutes.md", MINUTES), slack.file("cat.png", b"png")]
        await slack.say("and these", thread=thread, files=more)
        await slack.acknowledged()
        assert not slack.called("download")
        await slack.mention("", thread=thread)
        assert (await said(slack, thread)).startswith("I have read `plan.txt`, `minutes.md`.")
        await slack.mention("forget", thread=thread)
        await slack.mention(ASK, thread=thread)
        assert "Found nothing" in await said(slack, thread, 3)


async def test_what_cannot_be_read_is_named_ahead_of_the_answer(env, slack):
    files = [
        slack.file("<!channel> `x`.exe", b"MZ"),
        slack.file("broken.docx", b"PK\x03\x04 and no more"),
        slack.file("huge.txt", b"", size=10**11),
        slack.file("gone.txt", b"x"),
        slack.file("../../plan.txt", PLAN),
    ]
    del slack.files[files[3]["id"]]
    async with serving(env):
        *notices, found = (await said(slack, await slack.mention(ASK, files=files))).split("⚠️")
        slack.scopes.remove("files:read")
        unseen = {"id": files[4]["id"], "file_access": "check_file_info"}
        refused = await said(slack, await slack.mention("", files=[files[4], unseen]))
    assert "'x'.exe`. I do not read this kind" in notices[1]
    assert "`broken.docx`. It is damaged" in notices[2]
    assert "`huge.txt`. It is over the limit" in notices[3]
    assert found.index("`gone.txt`. It has been deleted") < found.index("Found Bluebird")
    assert refused.count("files:read") == 2 and "I have read" not in refused


async def test_a_slow_file_has_a_status_line_and_outlasts_its_worker(env, slack):
    slack.fail("download", asyncio.Event().wait)
    env |= {"DOCMIND_TAKEOVER_SECONDS": "2"}
    async with serving(env):
        thread = await slack.mention(ASK, files=[slack.file("plan.txt", PLAN)])
        await until(lambda: "Reading plan.txt" in str(slack.bot_messages("C1", thread)))
        await until(lambda: slack.called("download"))
    async with serving(env):
        assert "Found Bluebird" in await said(slack, thread)
        await until(lambda: len(slack.bot_messages("C1", thread)) == 1)


async def test_a_download_is_retried_and_bounded(slack, download):
    page = slack.file("page.html", b"<html>Ours</html>")
    slack.fail("download", Fault.SERVER_ERROR, Fault.LOST_REPLY)
    assert await download(page) == b"<html>Ours</html>"
    with pytest.raises(NotDownloaded, match="over the limit"):
        await download(slack.file("liar.txt", b"x" * 1001, size=1))
    slack.scopes.remove("files:read")
    with pytest.raises(NotDownloaded, match="files:read"):
        await download(page)


async def test_no_other_server_is_called(slack, download):
    calls = []

    async def note(request):
        calls.append(request)
        return web.Response(text="x")

    async with RawTestServer(note, host="127.0.0.1") as other:
        url = str(other.make_url("/plan.txt"))
        moved = slack.file("moved.txt", b"")
        slack.files[moved["id"]]["moved_to"] = url
        for file in (moved, slack.file("linked.txt", b"", url_private_download=url)):
            with pytest.raises(NotDownloaded, match="another site"):
                await download(file)
    assert not calls
    slack.files[moved["id"]]["moved_to"] = slack.file("plan.txt", PLAN)["url_private_download"]
    assert await download(moved) == PLAN
