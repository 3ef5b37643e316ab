"""chat, ask and doctor, as the real command."""

import asyncio
import json
import os
import socket

import pytest

from config.errors import SetupError
from docmind.storage.redis_store import open_store
from tests.support.model import Failure, query, say
from tests.support.servers import private_redis
from tests.support.service import run, settings_from, spawned

LATEST = "SELECT id, product_name, region, amount FROM sales_data ORDER BY sale_date DESC LIMIT 3"
TOP = "SELECT product_name, region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"


async def test_a_conversation_goes_on_after_a_restart_on_the_embedded_redis(env, model):
    del env["REDIS_URL"]
    model.script(
        query(LATEST),
        say("如下。"),
        query(TOP),
        say("智能助手。"),
        say("数据中台，华东，1600.00。"),
    )
    lines = "\ufeff查询最新三条销售记录\r\n\n销售额最高的是哪条\nexit\nnever asked\n"
    before = await run(env, "chat", "--json", "--thread", "销售, 1", input=lines)
    after = await run(
        env, "ask", "--json", "--thread", "销售, 1", "刚才那三条中销售额第二高的是哪条"
    )

    first, blank, second = before.lines
    assert [row[0] for row in first["results"][0]["rows"]] == ["10", "9", "3"]
    assert "empty" in blank["error"]
    assert second == {
        "answer": "智能助手。",
        "results": [
            {
                "sql": TOP,
                "columns": ["product_name", "region", "amount"],
                "rows": [["智能助手", "华东", "1800.00"]],
                "truncated": False,
                "name": "r2",
                "source": "main",
                "title": None,
                "shown": True,
                "cut_off_inputs": [],
            }
        ],
        "sources": ["sales_data"],
        "unverified": [],
        "model_calls": 2,
        "error": None,
    }
    [third] = after.lines
    assert (third["results"], third["sources"], third["model_calls"]) == ([], ["sales_data"], 1)
    assert model.requests[-1]["messages"][1]["content"] == "查询最新三条销售记录"
    assert (before.code, after.code) == (0, 0)


async def test_a_table_and_a_trace(env, model):
    model.script(query(TOP), say("[bold]That[/bold] one."))
    ran = await run(env, "ask", "--trace", "Which", "sold", "most?")
    assert "[bold]That[/bold] one." in ran.out and "Source: sales_data" in ran.out
    assert "| 智能助手     | 华东   | 1,800.00 |" in ran.out
    for part in ("[tool_call] agent", "query_sql_database", TOP, "1800.00", "100 tokens in"):
        assert part in ran.err


async def test_each_line_is_answered_before_the_next_is_read(env, model):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    async with spawned(env | {"DOCMIND_DAILY_TOKENS": "200"}, "chat", "--json", **pipes) as chat:

        async def ask(text):
            chat.stdin.write(f"{text}\n".encode())
            return json.loads(await chat.stdout.readline())["answer"]

        assert await ask("help me") == "You asked: help me"
        assert "amount" in await ask("Help") and "员工" in await ask("tables")
        assert "清除" in await ask("新对话")
        assert "8,000 characters" in await ask("x" * 8001)
        await ask("afresh")
        assert "help me" not in str(model.requests[-1])
        assert "200 model tokens" in await ask("one too many")
        assert len(model.requests) == 2
        chat.terminate()
        assert await chat.wait() == 130 and "Traceback" not in chat.log()


async def test_ask_takes_any_thread_name_and_needs_no_standard_input(env):
    odd = ("--thread", os.fsdecode("销售".encode("gbk")))
    async with spawned(env, "ask", *odd, "Hello", preexec_fn=lambda: os.close(0)) as ask:
        assert await ask.wait() == 0


async def test_bad_settings_stop_it_with_one_message():
    ran = await run({"REDIS_URL": "nowhere"}, "serve")
    assert (ran.code, ran.out) == (2, "")
    assert ran.err.count("  - ") == 4 and "Traceback" not in ran.err


async def test_a_redis_url_made_for_another_program_works(env):
    ran = await run(env | {"REDIS_URL": f"{env['REDIS_URL']}?decode_responses=true"}, "ask", "Hi")
    assert "You asked: Hi" in ran.out


async def test_a_newer_record_met_in_a_turn_is_named_as_such(env, redis):
    await redis.hset("docmind:verified", "hello", '{"format": 99}')
    ran = await run(env, "ask", "Hello")
    assert ran.code == 2 and "newer DocMind" in ran.err


async def test_a_newer_store_is_refused_untouched(env, redis):
    await redis.set("docmind:format", 99)
    ran = await run(env, "ask", "Hello")
    assert ran.code == 2 and "newer DocMind" in ran.err
    assert await redis.keys() == [b"docmind:format"]


@pytest.mark.parametrize(
    ("options", "cause"), [("", "no reply"), ("?tls=1", "'tls'"), ("?db=x", "'db'")]
)
async def test_a_silent_redis_and_a_bad_option_are_explained(monkeypatch, options, cause):
    monkeypatch.setattr("docmind.storage.redis_store._REPLY_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"redis://127.0.0.1:{silent.getsockname()[1]}{options}"
        with pytest.raises(SetupError, match=f"{cause}.*REDIS_URL"):
            async with open_store(settings_from({"REDIS_URL": url}), print):
                pass


async def test_a_full_redis_can_be_read_and_the_doctor_names_it(env):
    async with private_redis() as server:
        env |= {"REDIS_URL": server.url}
        async with open_store(settings_from(env), print) as store:
            await store.redis.config_set("maxmemory", 1)
        audit, doctor = await asyncio.gather(run(env, "audit"), run(env, "doctor"))
    assert audit.code == 0, audit.err
    assert "FAIL  Redis" in doctor.out and "maxmemory" in doctor.out


async def test_doctor_warns_and_says_how_to_fix(env, model):
    model.script(query("SELECT 1"))
    well = await run(env, "doctor")
    assert well.code == 0, well
    for part in ("calls tools", "can write: it is a superuser", "appendonly yes", "setup slack"):
        assert part in well.out

    model.script(say("I cannot."), Failure(401, "bad key sk-test-0123456789"))
    broken = {
        "DATABASE_URL": "postgresql://me:hunter2@/x?host=/nonexistent",
        "LLM_FALLBACK_MODEL": "b",
    }
    ill = await run(env | broken, "doctor")
    assert ill.code == 1 and ill.out.count("FAIL") == 3
    assert "did not call a tool" in ill.out and "API key" in ill.out
    assert "hunter2" not in ill.out + ill.err and "sk-test" not in ill.out + ill.err
