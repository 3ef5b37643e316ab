"""Other MCP servers' tools, against the SDK's real server."""

import asyncio
import json
import os
import socket
import sys
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as StandIn

from config.errors import SetupError
from docmind.cli.doctor.mcp_servers import mcp_server_checks
from graph.question import Decision, Rerun
from tests.support.model import call, query, say, use
from tests.support.service import asking, configured, run, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tools.results import Call, Query

SCRIPT = Path(__file__).parents[1] / "support" / "mcp_tickets.py"
KEY = "tickets-key-0123456789"
TICKETS = f"""
[mcp_servers.tickets]
command = "{sys.executable}"
args = ["{SCRIPT}"]
env = {{ MODE = "plain", PYTHONSAFEPATH = "1" }}
secret_env = ["TICKETS_KEY"]
tools = ["search", "create"]
read_only = ["search"]
"""


@pytest.fixture
def env(env, monkeypatch):
    monkeypatch.setattr("tools.mcp.server._FIRST_WAIT_SECONDS", 120)  # for a busy machine
    return env | {"TICKETS_KEY": KEY}


def offered(request):
    return {each["function"]["name"]: each["function"] for each in request["tools"]}


def results(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


def search(words, **more):
    return call("tickets_search", {"words": words, **more})


def create(title):
    return use(call("tickets_create", {"title": title}))


def lines(path):
    return path.read_text("utf-8").splitlines() if path.exists() else []


async def test_listed_tools_are_mounted_for_the_profiles_that_name_them(env, model, tmp_path):
    env = configured(env, TICKETS + '[profiles.old]\n[profiles.help]\nmcp_servers = ["tickets"]')
    for profile in (None, "old"):
        async with asking(env, profile) as ask:
            model.script(use(search("login")), say("I cannot."))
            await ask("Tickets?", str(profile))
        assert "tickets" not in str(offered(model.requests[-1]))
        assert "there is no tool tickets_search" in results(model)[0]
    assert not (tmp_path / "starts").exists()

    async with asking(env, "help") as ask:
        calls = [search("login", config="!"), search("environment"), search("all")]
        model.script(use(*calls, call("tickets_search", {})), say("There are 17 tickets."))
        answer = await ask("Tickets?")
        tools, (found, environment, long, wrong) = offered(model.requests[-1]), results(model)
        assert [name for name in tools if "tickets" in name] == ["tickets_search", "tickets_create"]
        assert tools["tickets_search"]["parameters"]["required"] == ["words"]
        assert (found, answer.sources) == ("17 tickets about login!", ("tickets_search",))
        assert not answer.unverified and wrong.startswith("Error") and "words" in wrong
        given = json.loads(environment)
        assert (given["TICKETS_KEY"], given["MODE"]) == ("***", "plain")
        assert "PYTEST_CURRENT_TEST" not in given and not given.keys() & env.keys() - {
            "TICKETS_KEY"
        }
        assert len(long) < 25_000 and long.endswith("give no count or total of it.)")

        model.script(use(search("crash")), use(search("again")), say("Done."))
        await ask("And now?", "other")
        assert "failed" in results(model)[0] and results(model)[1] == "17 tickets about again"
    for pid in lines(tmp_path / "starts"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)

    async with asking(env, "old") as ask:  # the same thread, without the server
        await ask("What did you find?")
    assert "17 tickets" not in str(model.requests[-1])


async def test_a_call_that_may_change_something_waits_for_a_yes(env, model, tmp_path):
    async with SlackStandIn() as slack, serving(configured(env, TICKETS) | slack.env):
        for title, button in (("no", "cancel"), ("```<!channel> 退款\u202e", "confirm")):
            model.script(create(title))
            thread = await slack.mention("Open a ticket")
            [asked] = await until(lambda thread=thread: slack.answers("C1", thread))
            assert lines(tmp_path / "tickets") == []
            await slack.press(asked, button)
            await until(lambda thread=thread: len(slack.answers("C1", thread)) == 2)
        assert "退款\\\\u202e" in str(asked) and "tickets_create" in str(asked)
        assert "was run" in str(slack.answers("C1", thread)[1])
    assert lines(tmp_path / "tickets") == [title]


async def test_it_is_not_repeated_after_a_crash_nor_run_where_nobody_can_say_yes(
    env, model, tmp_path
):
    env = configured(env, TICKETS)
    async with asking(env) as ask:
        model.script(say("Open one\nOpen two"))
        model.respond = lambda r: say("No.") if r["messages"][-1]["role"] == "tool" else create("x")
        await ask("report: tickets", "report")
        refusals = [r for r in model.requests if "nobody can give one" in str(r["messages"][-1])]
        assert len(refusals) == 2 and "tickets_create" not in offered(refusals[0])
        assert not (await ask("Open one", "program", from_program=True)).pause
        assert "nobody can give one" in results(model)[0]

        saved = Query(sql="", call=Call(tool="tickets_create", arguments={"title": "x"}))
        scheduled = await ask("Open one", "schedule", rerun=Rerun(schedule="s", queries=(saved,)))
        assert "nobody can give one" in scheduled.error

        model.script(create("hang"))
        paused = await ask("Open one")
        assert paused.pause.kind == "tool" and '"title": "hang"' in paused.text
        yes = {"id": "yes", "decision": Decision(pause=paused.pause.id, yes=True)}
        worker = asyncio.create_task(ask("Open one", **yes))
        await until(lambda: lines(tmp_path / "tickets"))
        worker.cancel()
        await asyncio.wait([worker])

        model.script(create("hang"))  # the model tries again, which needs another yes
        again = await ask("Open one", **yes)
        assert again.pause.id != paused.pause.id and "whether it took effect" in again.text
        answer = await ask("Open one", decision=Decision(pause=again.pause.id, yes=False))
        assert "Cancelled" in answer.text and "whether it took effect" in answer.text

    model.script(create("unread"))
    ran = await run(env, "ask", "--yes", "Open one")
    assert ran.code == 1 and "--yes does not confirm it" in ran.out + ran.err
    assert lines(tmp_path / "tickets") == ["hang"]


async def test_a_server_that_is_down_or_hangs_costs_only_its_tools(env, model, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    remote = f"""
[mcp_servers.remote]
url = "http://127.0.0.1:{port}/mcp"
token_env = "TICKETS_KEY"
tools = ["search", "misspelt"]
read_only = true
timeout_seconds = 2
"""
    env = configured(env, TICKETS + remote)
    (tmp_path / "down").touch()
    local, far = await mcp_server_checks(settings_from(env))
    assert "cannot sign in with ***" in local.found and local.fix and far.fix

    def remotely(*searches):
        return use(*(call("remote_search", {"words": each}) for each in searches))

    async with asking(env) as ask:
        model.script(remotely("x"), query("SELECT 1 AS one"), say("It is 1."))
        assert (await ask("One?", "down")).results and "is down" in results(model)[0]
        assert "server is down" in offered(model.requests[0])["tickets_search"]["description"]

        (tmp_path / "down").unlink()
        server = await asyncio.create_subprocess_exec(
            sys.executable, "-P", SCRIPT, str(port), cwd=tmp_path
        )
        try:

            async def is_back():
                await asyncio.sleep(0.2)
                await ask("Back?", "waiting")
                tools = offered(model.requests[-1])
                return all(
                    "Find" in tools[f"{n}_search"]["description"] for n in ("tickets", "remote")
                )

            await until(is_back)
            model.script(remotely("hang", "headers"), say("Done."))
            await ask("Both?", "up")
            hung, headers = results(model)
            assert "timed out after 2 s" in hung and '"authorization": "Bearer ***"' in headers
            local, far = await mcp_server_checks(settings_from(env))
            assert (local.found, local.fix) == (
                "search (read-only), create (waits for a yes)",
                None,
            )
            assert far.found == "it has no tool misspelt"
        finally:
            server.kill()
            await server.wait()
        model.script(remotely("x"), say("Done."))
        await ask("Again?", "gone")
        assert "is down" in results(model)[0]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[mcp_servers.a]\ntools = ["x"]', "give one of command, url and url_env"),
        ('[mcp_servers.a]\ncommand = "x"', "mcp_servers.a.tools"),
        ('[mcp_servers.a]\ncommand = "x"\ntools = ["x"]\nread_only = ["y"]', "not among its tools"),
        ('[profiles.p]\nmcp_servers = ["a"]', r"there is no \[mcp_servers.a\]"),
        ('[mcp_servers.search]\ncommand = "x"\ntools = ["web"]', "would be named search_web"),
    ],
)
async def test_a_wrong_table_is_explained(env, text, problem):
    with pytest.raises(SetupError, match=problem):
        async with asking(configured(env, text)):
            pass


OLD_SERVER = """
import json, sys
first = json.loads(input())
if first["method"] != "initialize":
    sys.exit("expected initialize")
def reply(request, **result):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
about = {"name": "old", "version": "1"}
reply(first, protocolVersion="2024-11-05", capabilities={"tools": {}}, serverInfo=about)
for request in map(json.loads, sys.stdin):
    if request["method"] == "tools/list":
        reply(request, tools=[{"name": "search", "inputSchema": {"type": "object"}}])
"""


async def test_an_old_server_is_reached_and_a_refused_login_is_named(env, tmp_path):
    async def refuse(request):
        return web.Response(status=401)

    (tmp_path / "old.py").write_text(OLD_SERVER)
    app = web.Application()
    app.router.add_post("/mcp", refuse)
    async with StandIn(app) as server:
        file = f"""
        [mcp_servers.old]
        command = "{sys.executable}"
        args = ["{tmp_path / "old.py"}"]
        tools = ["search"]
        [mcp_servers.locked]
        url = "{server.make_url("/mcp")}"
        tools = ["search"]
        """
        old, locked = await mcp_server_checks(settings_from(configured(env, file)))
    assert old.found == "search (waits for a yes)"
    assert "HTTP status 401" in locked.found and "token_env" in locked.found
