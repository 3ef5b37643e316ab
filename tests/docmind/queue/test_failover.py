"""The service through real failovers of Redis."""

import asyncio
import os
import signal
from urllib.parse import quote

import pytest

from config.errors import SetupError
from config.secrets import Redactor
from docmind.storage.redis_store import connect, open_store
from tests.docmind.queue.scene import idle, reached
from tests.support.discord import DiscordStandIn
from tests.support.endpoints import Endpoints
from tests.support.failover import (
    PASSWORD,
    SENTINEL_PASSWORD,
    OneAddress,
    command,
    replicated,
    watched,
)
from tests.support.servers import descendants
from tests.support.service import serving, settings_from, until


async def test_both_platforms_are_answered_once_through_a_failover(env, slack, scene, modules):
    ends = Endpoints()
    holds = [scene.hold("querying", "query"), scene.hold("posting", "post")]
    holds.append(scene.hold("answering", "answer"))
    async with (
        replicated(modules) as servers,
        OneAddress(*servers) as address,
        DiscordStandIn(check_schema=False) as discord,
        serving(env | discord.env | ends.env | {"REDIS_URL": address.url}),
    ):
        await until(lambda: discord.ready)
        threads = {word: await slack.mention(word) for word in ("querying", "posting")}
        messages = {"answering": await discord.mention("answering")}
        await reached(*holds)
        failover = asyncio.create_task(address.fail_over())
        for word in ("one", "two", "three", "four", "five", "six"):
            threads[word] = await slack.mention(word)
            messages[f"{word}d"] = await discord.mention(f"{word}d")
            await asyncio.sleep(0.1)
        await failover
        for hold in holds:
            hold.release.set()
        await slack.say("more", thread=threads["querying"])

        await scene.answered(threads["querying"], 2)
        await until(lambda: all(map(scene.said, threads.values())))
        await until(lambda: all(discord.answers(each.id) for each in messages.values()))
        async with connect(address.url) as redis:
            await idle(redis)
        await ends.become(200, redis=True, database=True, slack=True, discord=True)

    assert scene.said(threads.pop("querying")) == ["About querying", "About more"]
    assert scene.remembered("more") == ["About querying"]
    for word, thread in threads.items():
        assert scene.said(thread) == [f"About {word}"]
    for word, message in messages.items():
        [answer] = discord.answers(message.id)
        assert f"About {word}" in str(answer)


async def test_every_kind_of_call_reaches_the_new_primary():
    async with (
        replicated() as servers,
        OneAddress(*servers) as address,
        connect(address.url) as plain,
        connect(address.url) as scripted,
        connect(address.url) as atomic,
        connect(address.url) as batched,
        connect(address.url) as blocked,
    ):
        for client in (plain, scripted, atomic, batched):
            await asyncio.gather(*(client.blpop(["none"], 0.01) for _ in range(3)))
        waiting = asyncio.create_task(blocked.blpop(["list"]))
        await asyncio.sleep(0.1)
        await address.fail_over()

        assert await plain.incr("n") == 1
        assert await scripted.register_script("return redis.call('INCR', 'n')")() == 2
        assert await atomic.pipeline().get("n").incr("n").execute() == [b"2", 3]
        assert await batched.pipeline(transaction=False).incr("n").execute() == [4]
        await plain.rpush("list", "item")
        assert (await waiting)[1] == b"item"
        # The connections that met no refusal have left the replica too.
        replies = await asyncio.gather(*(plain.info("replication") for _ in range(3)))
        assert {each["role"] for each in replies} == {"master"}


@pytest.mark.parametrize("event", ["planned", "frozen"])
async def test_sentinel_is_followed(env, slack, scene, event, caplog):
    hold = scene.hold("during", "answer")
    async with replicated() as (primary, replica), watched(primary, replica) as sentinel:
        hosts = f"127.0.0.1:{primary.port},127.0.0.1:{sentinel.port}"  # the first is no Sentinel
        url = f"redis+sentinel://:{quote(PASSWORD)}@{hosts}/main/2"
        with pytest.raises(SetupError, match="points at a Sentinel"):
            direct = sentinel.url.replace("//", f"//:{SENTINEL_PASSWORD}@")
            async with open_store(settings_from(env | {"REDIS_URL": direct}), print):
                pass
        url += f"?sentinel_password={SENTINEL_PASSWORD}"
        async with serving(env | {"REDIS_URL": url}), connect(url) as redis:
            thread = await slack.mention("before")
            await slack.say("during", thread=thread)
            await reached(hold)
            await redis.set("mark", 1)
            await redis.wait(1, 5000)  # replication is asynchronous
            if event == "planned":
                await command(sentinel, "SENTINEL FAILOVER", "main", password=SENTINEL_PASSWORD)
            else:
                os.kill(descendants(primary.supervisor.pid)[0], signal.SIGSTOP)

            async def moved():
                return (await redis.info())["tcp_port"] == replica.port

            try:
                await until(moved)
                await asyncio.sleep(0.5)  # each client asks Sentinel by itself
                hold.release.set()
                await slack.say("after", thread=thread)
                await scene.answered(thread, 3)
                await idle(redis)
            finally:
                await primary.kill()
    assert scene.said(thread) == ["About before", "About during", "About after"]
    assert scene.remembered("after") == ["About before", "About during"]
    assert PASSWORD not in caplog.text and SENTINEL_PASSWORD not in caplog.text


def test_both_passwords_of_a_sentinel_url_are_redacted(env):
    url = "rediss+sentinel://me:p%40ss@one,[::1]:26379/main?sentinel_password=s%26cret"
    redact = Redactor(settings_from(env | {"REDIS_URL": url}))
    assert redact("p@ss p%40ss s&cret s%26cret") == "*** *** *** ***"


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("redis+sentinel://:hunter2@one,two", "NAME"),
        ("redis+sentinel://:hunter2@one:x,two/main", "NAME"),
        ("redis+sentinel://:hunter2/x@one/main", "percent-encode"),
        ("redis+cluster://:hunter2@one", "Cluster"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(env, url, fix):
    with pytest.raises(SetupError, match=fix) as refusal:
        settings_from(env | {"REDIS_URL": url})
    assert "hunter2" not in str(refusal.value)
