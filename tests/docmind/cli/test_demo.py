"""The demo command, with a model configured."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest

from docmind import sample
from tests.support.model import call, query, say, use
from tests.support.servers import descendants
from tests.support.service import configured, run, spawned, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown

EAST = "SELECT sum(amount) FROM sales_data WHERE region = '华东'"


@pytest.fixture
def env(env):
    # The demo must use its own servers, whatever these say.
    elsewhere = {"DATABASE_URL": "postgresql:///x?host=/nonexistent", "REDIS_URL": "unix:///none"}
    return env | elsewhere | {"DOCMIND_EMBEDDINGS": "off"}


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_piped_question_over_the_sample_data_and_its_documents(env, model):
    search = call("query_knowledge_base", {"query": "华东 sales plan target"})
    both = use(call("query_sql_database", {"query": EAST}), search)
    model.script(both, say("Yes: 华东 sold 5,370 against a target of 5,000."))
    # Each of these makes the demo ask for a flag.
    env = configured(env, '[access]\ndefault = "none"\n[profiles.staff]')
    env["SQL_APPROVAL_COST"] = "0.001"
    question = "Is 华东 above the target in the sales plan?\n"
    ran = await run(env, "demo", "--json", "--profile", "staff", "--yes", input=question)
    [answer] = ran.lines
    assert (answer["results"][0]["rows"], answer["unverified"]) == ([["5370.00"]], [])
    assert answer["sources"][0] == "sales_data" and "sales-plan" in answer["sources"][1]
    assert ran.code == 0 and "Answers come from scripted" in ran.err


async def test_it_searches_only_its_own_copy_of_the_documents(env, model, tmp_path):
    other_install = shutil.copytree(Path(sample.__file__).parent / "documents", tmp_path / "copy")
    (other_install / "old.md").write_text("Beans may never be returned.")
    assert (await run(env | {"DOCS_DIR": str(other_install)}, "demo")).code == 0
    model.script(use(call("query_knowledge_base", {"query": "beans returned"})), say("Yes."))
    await run(env, "demo", input="May beans be returned?\n")
    passages = model.requests[-1]["messages"][-1]["content"]
    assert passages.count("if the bag is sealed") == 1 and "never" not in passages


async def test_it_serves_slack_too_and_leaves_no_process(env, model):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    model.script(query(EAST), say("It sold 5,370."))
    async with SlackStandIn() as slack, spawned(env | slack.env, "demo", "--json", **pipes) as demo:
        thread = await slack.mention("How much did 华东 sell?")
        [answer] = await until(lambda: slack.answers("C1", thread), 120)
        assert "5,370.00" in shown(answer)
        demo.stdin.write(b"tables\n")
        assert "orders" in json.loads(await demo.stdout.readline())["answer"]
        started = descendants(demo.pid)
        demo.stdin.close()
        assert await demo.wait() == 0
    assert started
    await until(lambda: not any(map(alive, started)))


async def test_it_does_not_wait_on_a_platform_that_refused_it(env):
    async with SlackStandIn() as slack:
        ran = await run(env | slack.env | {"SLACK_BOT_TOKEN": "xoxb-wrong"}, "demo")
    assert ran.code == 2 and "SLACK_BOT_TOKEN" in ran.err


async def test_help_suggests_only_what_the_model_is_equipped_for(env):
    for small in (False, True):
        ran = await run(env | {"LLM_SMALL_MODEL": str(small)}, "demo", "--json", input="help\n")
        text = ran.lines[0]["answer"]
        assert ("How many rows are in orders?" in text) == small and "`schedule: 0 9" in text
        for advanced in ("Chart quantity", "Why did it change?", "Alert me"):
            assert (advanced in text) != small
