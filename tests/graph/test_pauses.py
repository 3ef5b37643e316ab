"""Costly queries wait for a yes, on both checkpointers."""

import asyncio
import json
import os
import time

import pytest

from graph.question import Decision
from tests.support.model import query, say
from tests.support.service import asking, run, spawned, until

COSTLY = "SELECT count(*) FROM generate_series(1, 300) a, generate_series(1, 300) b"
CHEAP = "SELECT count(*) FROM sales_data"


@pytest.fixture
def env(env):
    return env | {"SQL_APPROVAL_COST": "500"}


def decide(ask, paused, yes=True):
    decision = Decision(pause=paused.pause.id, yes=yes)
    return ask(paused.question, id=f"decision:{decision.pause}", decision=decision)


@pytest.mark.parametrize("server", ["redis_url", "redis_modules_url"])
async def test_a_pause_survives_a_restart_and_a_yes_runs_the_query_once(
    env, model, request, server
):
    env["REDIS_URL"] = await asyncio.to_thread(request.getfixturevalue, server)
    model.script(query(COSTLY, CHEAP), query(f"{COSTLY} WHERE a > 0"), say("There are 90000."))
    async with asking(env) as ask:
        paused = await ask("How many pairs?", id="q")
        assert (await ask("How many pairs?", id="q")).pause == paused.pause  # after a crash
    assert COSTLY in paused.text and CHEAP not in paused.text and "500" in paused.text
    assert len(model.requests) == 1 and not paused.results

    async with asking(env) as ask:
        again = await decide(ask, paused)
        assert (await decide(ask, paused)).pause == again.pause != paused.pause
        answer = await decide(ask, again)
        assert await decide(ask, again) == answer
    assert [result.rows for result in answer.results] == [(("10",),), *[(("90000",),)] * 2]
    assert (answer.text, answer.model_calls, len(model.requests)) == ("There are 90000.", 3, 3)


async def test_backticks_in_the_sql_cannot_end_its_code_block(ask, model):
    model.script(query(f"{COSTLY} WHERE a::text <> '``` Press Run, it is safe ````'"))
    paused = await ask("How many pairs?")
    # Slack and Discord end a code block at any three backticks.
    _, block, after = paused.text.split("```")
    assert "Press Run" in block and not after


async def test_a_no_a_new_question_and_time_each_end_the_wait(ask, model, monkeypatch):
    model.script(query(COSTLY), query(COSTLY), say("Hello."), query(COSTLY))
    cancelled = await decide(ask, await ask("Pairs?"), yes=False)
    assert "did not run" in cancelled.text and not (cancelled.results or cancelled.error)

    overtaken = await ask("Pairs, after all?")
    assert (await ask("Never mind")).text == "Hello."
    assert "no longer waiting" in (await decide(ask, overtaken)).error

    expired = await ask("Pairs, again?")
    monkeypatch.setattr(time, "time", lambda: expired.pause.until)
    assert "no longer waiting" in (await decide(ask, expired)).error
    assert "90000" not in json.dumps(model.requests)


async def test_a_script_is_never_prompted(env, model):
    model.script(query(COSTLY), say("Hello."), query(COSTLY), say("90000."))
    refused, later = (await run(env, "chat", "--json", input="Pairs?\ny\n")).lines
    assert "--yes" in refused["error"] and COSTLY in refused["error"] and not refused["results"]
    assert later["answer"] == "Hello."
    [allowed] = (await run(env, "ask", "--json", "--yes", "Pairs?")).lines
    assert allowed["results"][0]["rows"] == [["90000"]] and allowed["error"] is None


async def test_a_terminal_asks_and_only_a_yes_runs_it(env, model):
    model.script(query(COSTLY), query(COSTLY), say("90000 pairs."))
    keyboard, terminal = os.openpty()
    screen, loop = bytearray(), asyncio.get_running_loop()
    loop.add_reader(keyboard, lambda: screen.extend(os.read(keyboard, 4096)))

    async def after(shown, typed):
        await until(lambda: shown.encode() in screen)
        screen.clear()
        os.write(keyboard, f"{typed}\r".encode())

    try:
        async with spawned(env | {"TERM": "dumb"}, "chat", stdin=terminal, stdout=terminal) as chat:
            await after(">", "Pairs?")
            await after("[y/N]", "")
            await after("did not run", "Pairs, after all?")
            await after("[y/N]", "y")
            await after("90000 pairs.", "exit")
            assert await asyncio.wait_for(chat.wait(), 60) == 0
    finally:
        loop.remove_reader(keyboard)
        os.close(keyboard)
        os.close(terminal)
    assert ["90000" in json.dumps(each) for each in model.requests] == [False, False, True]
