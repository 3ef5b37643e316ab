"""The service while Redis, PostgreSQL or a platform fails."""

import asyncio

from redis.asyncio import Redis

from docmind.storage.redis_store import connect
from tests.docmind.queue.scene import idle, reached
from tests.support.discord import DiscordStandIn
from tests.support.servers import private_postgres, private_redis
from tests.support.service import serving, until


async def test_redis_is_killed_mid_turn_and_later_comes_back_empty(env, slack, scene, modules):
    hold = scene.hold("first", "answer")
    async with private_redis(modules=modules) as server, serving(env | {"REDIS_URL": server.url}):
        thread = await slack.mention("first")
        await reached(hold)
        await slack.acknowledged()
        await server.kill()
        hold.release.set()
        await slack.say("second", thread=thread)
        await slack.say("third", thread=thread)
        await asyncio.sleep(1.5)  # past the lease
        assert len(slack.unacknowledged) == 2
        await server.start()
        assert await scene.answered(thread, 3) == ["About first", "About second", "About third"]
        assert scene.remembered("third") == ["About first", "About second"]
        assert scene.points("first").count("query") == 1

        async with Redis.from_url(server.url) as redis:
            await idle(redis)
            await redis.script_flush()
        server.emptied()
        thread = await slack.mention("anew")
        await slack.say("more", thread=thread)
        assert await scene.answered(thread, 2) == ["About anew", "About more"]
        assert scene.remembered("more") == ["About anew"]


async def test_the_service_can_be_stopped_while_redis_is_away(env, slack, scene):
    hold = scene.hold("first", "answer")
    async with private_redis() as server:
        env |= {"REDIS_URL": server.url, "DOCMIND_TAKEOVER_SECONDS": "3600"}
        async with serving(env) as service:
            await slack.mention("first")
            await reached(hold)
            await server.kill()
            hold.release.set()
            await asyncio.sleep(0.5)  # the turn now waits to be checkpointed
            for _ in range(2):
                service.cancel()
                await asyncio.sleep(0.2)
            await until(service.done)


async def test_postgres_is_killed_just_before_a_query(env, slack, scene):
    hold = scene.hold("during", "query")
    async with private_postgres() as server:
        env["DATABASE_URL"] = server.create_database("CREATE TABLE t ()")
        async with serving(env):
            thread = await slack.mention("before")
            await slack.say("during", thread=thread)
            await reached(hold)
            await server.kill()
            hold.release.set()
            await server.start()
            assert await scene.answered(thread, 2) == ["About before", "About during"]


async def test_one_platforms_bad_token_leaves_the_other_running(env, slack, scene, caplog):
    async with DiscordStandIn(check_schema=False) as discord:
        async with serving(env | discord.env | {"DISCORD_TOKEN": "not.the.token"}):
            await until(lambda: "discord has stopped" in caplog.text)
            assert await scene.answered(await slack.mention("hello")) == ["About hello"]
        async with serving(env | discord.env | {"SLACK_BOT_TOKEN": "xoxb-wrong"}):
            await until(lambda: "slack has stopped" in caplog.text and discord.ready)
            asked = await discord.mention("hello")
            await until(lambda: discord.answers(asked.id))


async def test_a_worker_without_the_token_leaves_the_question(env, slack, scene, caplog):
    other = {name: value for name, value in env.items() if not name.startswith("SLACK")}
    async with serving(env, "gateway"), serving(other | {"DISCORD_TOKEN": "a.b.c"}, "worker"):
        thread = await slack.mention("hello")
        await until(lambda: "slack questions are left for other workers" in caplog.text)
        async with serving(env, "worker"):
            assert await scene.answered(thread) == ["About hello"]
    assert caplog.text.count("left for other workers") == 1


async def test_answers_wait_until_a_workers_bad_token_is_replaced(env, slack, scene, caplog):
    async with serving(env, "gateway"):
        async with serving(env | {"SLACK_BOT_TOKEN": "xoxb-wrong"}, "worker") as worker:
            thread = await slack.mention("hello")
            await until(lambda: "Slack refused SLACK_BOT_TOKEN" in caplog.text)
            worker.cancel()
            await asyncio.sleep(0.1)  # leaving the block is then a second signal
        async with serving(env, "worker"):
            assert await scene.answered(thread) == ["About hello"]
    assert scene.points("hello") == ["query", "answer"]


async def test_a_thread_deleted_mid_turn_ends_its_jobs(env, slack, scene, redis, caplog):
    hold = scene.hold("doomed", "answer")
    async with serving(env):
        thread = await slack.mention("doomed")
        await slack.say("too", thread=thread)
        await reached(hold)
        await slack.acknowledged()
        slack.remove("C1", thread)
        hold.release.set()
        await idle(redis)
    assert caplog.text.count("cannot be delivered: Slack refused the call: thread_not_found") == 2


async def test_an_unreadable_question_does_not_block_its_thread(env, slack, scene, redis, caplog):
    async with serving(env, "gateway"):
        thread = await slack.mention("garbled")
        evicted = await slack.say("evicted", thread=thread)
        await slack.say("whole", thread=thread)
        await slack.acknowledged()
    await redis.hset(f"docmind:request:slack:T1:C1:{thread}", "request", "{")
    await redis.delete(f"docmind:request:slack:T1:C1:{evicted}")
    async with serving(env, "worker"):
        assert await scene.answered(thread) == ["About whole"]
    assert caplog.text.count("missing from Redis or unreadable") == 2


async def test_restarts_leave_nothing_behind_in_redis(env, slack, scene, redis):
    for word in ("one", "two"):
        async with serving(env):
            await scene.answered(await slack.mention(word))
            await idle(redis)
    [group] = await redis.xinfo_groups("docmind:docket:stream")
    assert group["consumers"] == 1
    for key in await redis.keys():
        lasting = key in (b"docmind:format", b"docmind:checkpointer") or b":docket:" in key
        assert key.startswith(b"docmind:") and (lasting or await redis.ttl(key) > 0), key


async def test_a_redis_call_can_be_cancelled_at_any_moment(redis_url):
    async with connect(redis_url) as redis:
        for ticks in range(12):
            await redis.ping()
            call = asyncio.create_task(redis.blpop(["nothing"], 1))
            for _ in range(ticks):
                await asyncio.sleep(0)
            call.cancel()
            await asyncio.wait([call])
            assert call.cancelled(), ticks
            assert await redis.echo("mine") == b"mine"


async def test_a_worker_that_starts_during_a_database_restart_waits_for_it(env, slack, scene):
    async with private_postgres() as server:
        env |= {"DATABASE_URL": server.create_database()}
        await server.kill()
        async with serving(env):
            thread = await slack.mention("first")
            await slack.acknowledged()
            await server.start()
            assert await scene.answered(thread) == ["About first"]
