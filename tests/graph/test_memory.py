"""Conversations, on both checkpointers."""

import asyncio
import json
from itertools import count

import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate
from redis.asyncio import Redis

from config.errors import SetupError
from graph.checkpoints.choose import open_checkpointer
from graph.checkpoints.core import CoreSaver
from graph.state import TurnContext
from tests.support.model import query, say
from tests.support.service import asking, serving, until
from tests.support.slack import SlackStandIn

LATEST = "SELECT id, product_name, region, amount FROM sales_data ORDER BY sale_date DESC LIMIT 3"
TOP = "SELECT product_name, region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"


@pytest.fixture(params=["redis_url", "redis_modules_url"])
def env(request, env):
    return env | {"REDIS_URL": request.getfixturevalue(request.param)}


def sent(request):
    return json.dumps(request["messages"], ensure_ascii=False)


async def test_three_turns_with_a_restart_before_the_third(env, model):
    model.script(
        query(LATEST), say("这是最新的三条。"), query(TOP), say("智能助手，华东，1800.00。")
    )
    async with asking(env) as ask:
        first = await ask("查询最新三条销售记录")
        second = await ask("销售额最高的是哪条")
    model.script(say("第二高的是数据中台（华东），1600.00。"))
    async with asking(env) as ask:
        third = await ask("刚才那三条中销售额第二高的是哪条")

    assert [row[0] for row in first.results[0].rows] == ["10", "9", "3"]
    assert second.results[0].rows == (("智能助手", "华东", "1800.00"),)
    assert [each.model_calls for each in (first, second, third)] == [2, 2, 1]
    assert "| 10 | 数据中台 | 华东 | 1600.00 |" in sent(model.requests[-1])
    assert (third.results, third.sources, third.language) == ((), ("sales_data",), "zh")
    assert [each.rows for each in third.recalled] == [first.results[0].rows]


async def test_threads_never_mix(env, model):
    threads = [
        "slack:T:C:1",
        "slack:t:c:1",
        "slack:T:C:1,2",
        "slack:T:C:1_2",
        "a*",
        "线程 {x}",
        "slack:T:C",
    ]
    async with asking(env) as ask:
        await asyncio.gather(*(ask(f"secret-{n}-", thread) for n, thread in enumerate(threads)))
        await ask.agent.forget(threads[0])
        for number, thread in enumerate(threads):
            await ask("and?", thread)
            known = [n for n in range(len(threads)) if f"secret-{n}-" in sent(model.requests[-1])]
            assert known == ([number] if number else [])


async def test_an_idle_thread_expires(env, model):
    async with asking(env | {"DOCMIND_THREAD_DAYS": str(2 / 86400)}) as ask:
        await ask("remember me")
        async with Redis.from_url(env["REDIS_URL"]) as redis:

            async def gone():
                return not await redis.keys("*fleeting*")

            await ask("remember me", "fleeting")
            assert not await gone()
            await until(gone)
        await ask("well?", "fleeting")
    assert "remember me" not in sent(model.requests[-1])


async def test_old_checkpoints_are_pruned(env, model):
    async with asking(env) as ask:
        for _ in range(3):
            model.script(query(TOP), say("That one."))
            await ask("Which?")
        assert len([each async for each in ask.agent.graph.checkpointer.alist(None)]) == 1
        async with SlackStandIn() as slack, serving(env | slack.env):  # there, after the post
            thread = await slack.mention("Which?")
            await until(lambda: slack.answers("C1", thread))
        assert len([each async for each in ask.agent.graph.checkpointer.alist(None)]) == 2


async def test_a_cut_turn_resumes_without_repeating_what_finished(env, model):
    slow = "SELECT count(*) FROM generate_series(1, 3000000)"
    model.script(query("SELECT 'quick'", slow), say("Both."))
    started, finished = [], asyncio.Event()

    async def on_step(step):
        if step.input == "SELECT 'quick'":
            finished.set()

    async def cut_after_the_quick_one():
        if finished.is_set() and writes.pop(0) == "refused":
            raise ConnectionError

    writes = ["the quick one's", *["refused"] * 10]
    context = TurnContext(on_step, lambda tool, subject: started.append(tool))
    async with asking(env) as ask:
        with pytest.raises(ConnectionError):
            await ask("Go", id="q", context=context, fence=cut_after_the_quick_one)
    async with asking(env) as ask:
        answer = await ask("Go", id="q", context=context)
        again = await ask("Go", id="q", context=context)
    assert [result.rows for result in answer.results] == [(("quick",),), (("3000000",),)]
    assert (len(model.requests), len(started)) == (2, 3)
    assert again == answer


async def test_a_cut_at_any_write_repeats_only_the_call_before_it(env, model):
    model.respond = lambda request: (
        say("That one.") if request["messages"][-1]["role"] == "tool" else query(TOP)
    )
    queries, repeated = [], []
    context = TurnContext(on_tool=lambda tool, subject: queries.append(tool))

    def cut_at(number):
        writes = count()

        async def fence():
            if next(writes) >= number:
                raise ConnectionError

        return fence

    async with asking(env) as ask:
        for number in range(4):
            with pytest.raises(ConnectionError):
                await ask("Which?", id=f"q{number}", context=context, fence=cut_at(number))
            answer = await ask("Which?", id=f"q{number}", context=context)
            assert (answer.text, len(answer.results)) == ("That one.", 1)
            repeated.append((len(model.requests) - 2, len(queries) - 1))
            model.requests.clear()
            queries.clear()
        await ask("Which?", fence=cut_at(4))  # there is no fifth
    assert repeated == [(0, 0), (1, 0), (0, 1), (1, 0)]
    assert sent(model.requests[0]).count("That one.") == 4


async def test_the_model_is_asked_while_a_checkpoint_is_written_but_a_tool_waits(env, model):
    model.script(query(TOP), say("That one."))
    started = []
    context = TurnContext(on_tool=lambda tool, subject: started.append(tool))
    async with asking(env) as ask, Redis.from_url(env["REDIS_URL"]) as redis:
        await redis.client_pause(60_000, all=False)  # only writes
        try:
            turn = asyncio.create_task(ask("Which?", context=context))
            await until(lambda: model.requests, 30)
            await asyncio.wait([turn], timeout=0.3)
            assert (len(model.requests), started) == (1, [])
        finally:
            await redis.client_unpause()
        assert ((await turn).text, len(started)) == ("That one.", 1)


async def test_a_stopped_turn_leaves_no_call_without_its_result(env, model):
    model.script(query("SELECT count(*) FROM generate_series(1, 2000000000)"))
    running = asyncio.Event()
    async with asking(env) as ask:
        context = TurnContext(on_tool=lambda *_: running.set())
        turn = asyncio.create_task(ask("Count\n\nAll of them", context=context))
        await running.wait()
        turn.cancel()
        await asyncio.wait([turn])
        assert (await ask("Something else")).text == "You asked: Something else"
        assert "Count" in sent(model.requests[-1])
    async with asking(env | {"LLM_CONTEXT_TOKENS": "3000"}) as ask:
        await ask("Long " * 500)
        await ask("And now?")
    assert r"Asked: Count\n\nAll of them" in sent(model.requests[-1])


async def test_a_late_write_does_not_roll_the_thread_back(env, model):
    paused, resume = asyncio.Event(), asyncio.Event()
    writes = 0

    async def pause_just_after_the_check():
        nonlocal writes
        writes += 1
        if writes == 1:
            paused.set()
            await resume.wait()
        else:
            raise ConnectionError

    async with asking(env) as ask:
        stale = asyncio.create_task(ask("first", id="q", fence=pause_just_after_the_check))
        await paused.wait()
        await ask("first", id="q")
        await ask("second")
        resume.set()
        with pytest.raises(ConnectionError):
            await stale
        await ask("third")
    assert "You asked: second" in sent(model.requests[-1])


async def test_the_saver_follows_the_server_and_then_stays(redis, redis_modules_url):
    assert isinstance(await open_checkpointer(redis, 60), CoreSaver)
    async with Redis.from_url(redis_modules_url.removesuffix("0") + "1") as other_database:
        assert isinstance(await open_checkpointer(other_database, 60), CoreSaver)
    async with Redis.from_url(redis_modules_url) as modules:
        assert not isinstance(await open_checkpointer(modules, 60), CoreSaver)
        official = await modules.get("docmind:checkpointer")
        await modules.set("docmind:checkpointer", await redis.get("docmind:checkpointer"))
        assert isinstance(await open_checkpointer(modules, 60), CoreSaver)
    await redis.set("docmind:checkpointer", official)
    with pytest.raises(SetupError, match="modules"):
        await open_checkpointer(redis, 60)


async def test_workers_that_start_together_all_get_the_official_saver(redis_modules_url):
    async with Redis.from_url(redis_modules_url) as redis:
        for _ in range(20):  # once the connections are open, the workers keep in step
            for index in await redis.execute_command("FT._LIST"):
                await redis.execute_command("FT.DROPINDEX", index)
            savers = await asyncio.gather(*(open_checkpointer(redis, 60) for _ in range(8)))
        assert not any(isinstance(each, CoreSaver) for each in savers)
        assert len(await redis.execute_command("FT._LIST")) == 2


async def test_the_core_saver_conforms(redis):
    @checkpointer_test(name="core")
    async def saver():
        yield CoreSaver(redis, 60)

    report = await validate(saver)
    assert report.passed_all(), report.to_dict()
    assert report.results["prune"].passed
