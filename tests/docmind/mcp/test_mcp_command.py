"""`docmind mcp`, through the SDK's real client."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, closing

import psycopg2
from mcp import Client, StdioServerParameters, stdio_client

from docmind.audit.log import AuditLog
from tests.support.model import query, say
from tests.support.service import NOWHERE, configured, run, settings_from, spawned, until

TOP = "SELECT product_name FROM sales_data ORDER BY amount DESC LIMIT 1"
COSTLY = "SELECT count(*) AS n FROM generate_series(1, 200000)"
SLOW = "SELECT count(*) AS slow_one FROM generate_series(1, 99999) a, generate_series(1, 99999) b"
FILE = """
tools = ["noisy:noisy"]
instructions = "The financial year starts in April."
[glossary]
revenue = "the sum of amount"
[profiles.staff]
tables = ["public.sales_data"]
hidden_columns = ["public.sales_data.region"]
[profiles.blind]
send_rows_to_model = false
disabled_tools = ["noisy"]
"""
NOISY = '''
import os
from langchain_core.tools import tool
print("loading")

@tool
def noisy() -> str:
    """Prints."""
    print("printed")
    os.write(1, b"written\\n")
    return "The key is " + os.environ["LLM_API_KEY"]
'''


def with_file(env, folder):
    (folder / "noisy.py").write_text(NOISY)
    return configured(env, FILE) | {"SQL_APPROVAL_COST": "1000", "DOCMIND_EMBEDDINGS": "false"}


@asynccontextmanager
async def client_of(env, *flags, mode="auto"):
    arguments = ["-P", "-m", "docmind", "mcp", *flags]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=env, cwd=NOWHERE)
    async with Client(stdio_client(command, sys.__stderr__), mode=mode) as client:

        async def note(progress, *_):
            call.progress = progress

        async def call(name, failed=False, **arguments):
            call.result = await client.call_tool(name, arguments, progress_callback=note)
            assert call.result.is_error == failed, call.result
            return call.result.content[0].text

        yield client, call


async def audited(env, redis):
    return [each.entry async for each in AuditLog(redis, settings_from(env)).read()][::-1]


async def test_a_client_gets_the_profiles_tools_rules_knowledge_and_audit(
    env, model, redis, tmp_path
):
    env = with_file(env, tmp_path)
    async with client_of(env, "--profile", "staff") as (client, call):
        tools = {each.name: each for each in (await client.list_tools()).tools}
        assert {"get_schema", "query_sql_database", "describe_tables", "ask"} <= tools.keys()
        assert not {"schedule", "remember", "ask_user", "report"} & tools.keys()
        unsure = {name for name, each in tools.items() if not each.annotations.read_only_hint}
        assert unsure == {"noisy", "ask"}

        schema = await call("get_schema")
        assert all(each in schema for each in ("sales_data", "April", "revenue", "PostgreSQL"))
        assert not any(each in schema for each in ("region", "canary", "You are DocMind"))
        assert (await client.read_resource("docmind://schema")).contents[0].text == schema
        assert (await client.list_resource_templates()).resource_templates == []

        assert "智能助手" in await call("query_sql_database", query=TOP)
        assert "智能助手" in await call("query_sql_database", query="FROM r1", source="thread")
        for sql in ("DELETE FROM sales_data", "TABLE canary", "SELECT region FROM sales_data"):
            await call("query_sql_database", True, query=sql)
        assert "--allow-costly" in await call("query_sql_database", True, query=COSTLY)
        assert "query" in await call("query_sql_database", True)
        assert "no tool schedule" in await call("schedule", True)
        assert "question" in await call("ask", True, question=" ")
        assert await call("noisy") == "The key is ***"

        model.script(query(TOP), say("It is 智能助手."), query(COSTLY))
        assert "| 智能助手 |" in await call("ask", question="Top product?")
        assert call.progress >= 0
        first = call.result.structured_content
        assert first["results"][0]["rows"] == [["智能助手"]] and first["sources"] == ["sales_data"]
        assert "--allow-costly" in await call("ask", True, question="All?", thread=first["thread"])
        assert "Top product?" in str(model.requests[-1])
        assert not {"schedule", "remember"} & {
            each["function"]["name"] for each in model.requests[-1]["tools"]
        }
        await call("ask", True, question="console")

    entries = await audited(env, redis)
    assert {(each.user, each.profile) for each in entries} == {("mcp:local", "staff")}
    outcomes = {each.calls[0].input: each.outcome for each in entries[:8]}
    assert outcomes[TOP] == "answered"
    assert outcomes["DELETE FROM sales_data"] == outcomes[COSTLY] == "refused"
    assert "智能助手" not in str(entries)


async def test_rows_are_withheld_and_a_call_can_be_cancelled(env, model, redis, tmp_path):
    env = with_file(env, tmp_path)

    def running():
        with closing(psycopg2.connect(env["DATABASE_URL"])) as connection:
            cursor = connection.cursor()
            cursor.execute(
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
                "state = 'active' AND now() - query_start > '0.5 s' AND pid <> pg_backend_pid()"
            )
            return cursor.rowcount

    flags = ("--profile", "blind", "--allow-costly")
    async with client_of(env | {"SQL_TIMEOUT_SECONDS": "200"}, *flags, mode="legacy") as (
        client,
        call,
    ):
        assert all(each.annotations.read_only_hint for each in (await client.list_tools()).tools)
        slow = asyncio.create_task(client.call_tool("query_sql_database", {"query": SLOW}))
        await until(running)
        said = [await call("get_schema"), await call("query_sql_database", query=TOP)]
        model.script(query(TOP, COSTLY), say("See the tables."))
        said.append(await call("ask", question="Top product?") + str(call.result))
        assert len(call.result.structured_content["results"]) == 2
        assert (
            "智能助手" not in str(said) and "withheld" in said[1] and "people see" not in str(said)
        )
        await call("find_values", True, phrase="智能")
        assert not slow.done()
        slow.cancel()
        await until(lambda: not running())
    stopped = [each for each in await audited(env, redis) if each.outcome == "stopped"]
    assert [each.calls[0].input for each in stopped] == [SLOW]


async def test_standard_output_is_protocol_alone_and_a_signal_ends_it(env, tmp_path):
    env = {k: v for k, v in with_file(env, tmp_path).items() if not k.startswith("LLM_")}
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
        {"id": 3, "method": "tools/call", "params": {"name": "noisy"}},
    ]
    async with spawned(env, "mcp", stdin=-1, stdout=-1) as process:
        replies = []
        for message in messages:
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            if "id" in message:
                replies.append(json.loads(await process.stdout.readline()))
        process.terminate()
        assert await process.stdout.read() == b"" and await process.wait() == 0
        assert "printed" in process.log() and "written" in process.log()
    assert [each["id"] for each in replies] == [1, 2, 3]
    assert "ask" not in [each["name"] for each in replies[1]["result"]["tools"]]  # no model is set

    assert (await run(env, "mcp"))[:2] == (0, "")  # so does the end of its input
    ran = await run(env, "mcp", "--profile", "nobody")
    assert (ran.code, ran.out) == (2, "") and "staff, blind" in ran.err
