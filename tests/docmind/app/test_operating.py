"""Endpoints and logs."""

import json

import pytest
from redis.exceptions import ResponseError

from config.errors import SetupError
from docmind.telemetry.logs import reason
from tests.support.discord import DiscordStandIn
from tests.support.endpoints import Endpoints
from tests.support.model import Failure, query, say
from tests.support.servers import private_redis
from tests.support.service import configured, serving, spawned, until
from tests.support.slack import SlackStandIn


@pytest.fixture
async def slack():
    async with SlackStandIn() as stand_in:
        yield stand_in


async def test_a_gateway_and_a_worker_report_on_a_question_without_quoting_it(env, slack, model):
    env |= slack.env
    front, back = Endpoints(), Endpoints()
    model.script(Failure(503, f"overloaded for {env['LLM_API_KEY']}"))
    model.script(query("SELECT zanzibar"), query("SELECT 'marma' || 'lade' AS jam"), say("Quince."))
    async with spawned(env | front.env, "serve", "--role", "gateway") as gateway:
        await front.become(200, redis=True, slack=True)
        thread = await slack.mention("What of Zanzibar?")
        await slack.acknowledged()
        waiting = await front.metrics()
        assert waiting["docmind_queue_depth"] == 1 and waiting["docmind_queue_age_seconds"] > 0

        async with spawned(env | back.env, "serve", "--role", "worker") as worker:
            await back.become(200, redis=True, database=True)
            await until(lambda: '"finished"' in worker.log())
            measured = await back.metrics()
            for process in (gateway, worker):
                process.terminate()
                assert await process.wait() == 0
            log = gateway.log() + worker.log()

    assert "marmalade" in json.dumps(slack.answers("C1", thread))
    expected = {
        "docmind_queue_depth": 0,
        "docmind_questions_total answered slack": 1,
        "docmind_tokens_total in": 300,
        "docmind_tokens_total out": 30,
        "docmind_node_seconds_count agent": 3,
        "docmind_node_seconds_count tools": 2,
        "docmind_errors_total tool": 1,
        "docmind_errors_total delivery": 0,
    }
    assert {name: measured.get(name) for name in expected} == expected
    lines = [json.loads(line) for line in log.splitlines()]
    told = [each["message"] for each in lines if each.get("question") == f"slack:T1:C1:{thread}"]
    assert (told[0], told[-1]) == ("received", "finished") and "HTTP 503" in told[1]
    secrets = [env[name] for name in ("LLM_API_KEY", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")]
    for private in ("zanzibar", "marmalade", "quince", *secrets):
        assert private not in log.lower()


async def test_readiness_needs_redis_and_one_platform_but_liveness_neither(env, slack):
    ends = Endpoints()
    async with private_redis() as server, DiscordStandIn(check_schema=False) as discord:
        env |= slack.env | discord.env | ends.env
        env |= {"REDIS_URL": server.url, "DISCORD_TOKEN": "not.the.token"}
        async with serving(env, "gateway"):
            await ends.become(200, redis=True, slack=True, discord=False)
            await server.kill()
            await ends.become(503, redis=False, slack=True, discord=False)
            assert await ends.get("/healthz") == (200, "ok\n")
            assert (await ends.metrics())["docmind_errors_total gateway"] == 1
            await server.start()
            await ends.become(200, redis=True, slack=True, discord=False)


async def test_an_address_in_use_is_explained(env, slack):
    taken = {"DOCMIND_HEALTH_ADDRESS": slack.url.removeprefix("http://")}
    with pytest.raises(SetupError, match="Set DOCMIND_HEALTH_ADDRESS to a free address"):
        async with serving(env | slack.env | taken, "gateway") as service:
            await service


async def test_a_refused_redis_command_is_logged_without_its_arguments(redis):
    await redis.set("word", "x")
    with pytest.raises(ResponseError) as refused:
        await redis.pipeline().hset("word", "request", "Zanzibar").execute()
    assert "WRONGTYPE" in reason(refused.value) and "Zanzibar" not in reason(refused.value)


async def test_a_worker_is_ready_while_any_source_is_up(env, slack, tmp_path):
    del env["DATABASE_URL"]
    ends = Endpoints()
    env = configured(env, '[sources.a]\nurl = "./a"\n[sources.b]\nurl = "./b"')
    async with serving(env | slack.env | ends.env, "worker"):
        await ends.become(503, redis=True, database=False, **{"source:a": False, "source:b": False})
        (tmp_path / "b").mkdir()
        await ends.become(200, redis=True, database=True, **{"source:a": False, "source:b": True})
