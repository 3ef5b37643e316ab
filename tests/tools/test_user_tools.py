import re
import sys
from pathlib import Path

import pytest

from config.errors import SetupError
from tests.support.model import call, query, say, use
from tests.support.service import asking, run

MANUAL = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")
OWN = '''
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import tool

ended = []

class Noting(BaseCallbackHandler):
    def on_tool_end(self, output, **_):
        ended.append(output.content)

@tool(return_direct=True, response_format="content_and_artifact")
async def status(system: str) -> tuple[str, object]:
    """Whether a system is up."""
    if system == "broken":
        raise RuntimeError("password=hunter2")
    return f"{system} is up", object()

status.callbacks = [Noting()]

@tool
def calculate() -> str:
    """Takes a name that is taken."""

@tool("the rate")
def spaced() -> str:
    """Has a name that no provider accepts."""

print("loading")

@tool
def noisy() -> str:
    """Prints, and has a Redis of its own."""
    import redis
    print("working")
    raise redis.ConnectionError
'''


@pytest.fixture
def configured(env, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def configure(module, source, config):
        sys.modules.pop(module, None)
        (tmp_path / f"{module}.py").write_text(source)
        (tmp_path / "docmind.toml").write_text(config)
        return asking(env | {"DOCMIND_CONFIG": str(tmp_path / "docmind.toml")})

    return configure


async def test_the_manuals_example(configured, model):
    source, config = (
        re.search(f"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("python", "toml")
    )
    asks = [use(call("exchange_rate", {"currency": each})) for each in ("euro", "eur")]
    model.script(*asks, say("A euro is 7.85 yuan."))
    async with configured("rates", source, config) as ask:
        answer = await ask("What is a euro?")
    assert "Known: EUR, USD" in model.requests[1]["messages"][-1]["content"]
    assert (answer.sources, answer.unverified, answer.model_calls) == (("exchange_rate",), (), 3)


async def test_a_set_up_for_version_0_1_keeps_its_own_names_and_its_list(configured, env, model):
    def offered():
        return [each["function"]["name"] for each in model.requests[-1]["tools"]]

    names = ["query_metrics", "explain_change", "report"]
    source = "from langchain_core.tools import tool\n" + "".join(
        f'@tool\ndef {name}() -> str:\n    "Ours."\n    return "our {name}"\n' for name in names
    )
    config = f"tools = {[f'clashing:{name}' for name in names]}"
    model.script(use(*(call(name, {}) for name in names)), say("Done."))
    async with configured("clashing", source, config) as ask:
        await ask("Use them")
    assert all(f"our {name}" in str(model.requests[-1]) for name in names)
    assert [offered().count(name) for name in names] == [1, 1, 1]

    async with asking(env | {"DOCMIND_TOOLS": "calculate,ask_user"}) as ask:
        await ask("Hello")
    assert offered() == ["calculate", "ask_user"]


async def test_a_tool_may_run_a_graph_of_its_own(configured, model):
    source = """
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

inner = StateGraph(str).add_node("shout", lambda text: text.upper()).add_edge(START, "shout")

@tool(return_direct=True)
async def shout(text: str) -> str:
    "Shouts."
    return await inner.compile().ainvoke(text)
"""
    model.script(*(use(call("shout", {"text": each})) for each in ("one", "two")))
    async with configured("loud", source, 'tools = ["loud.shout"]') as ask:
        assert [(await ask("Shout")).text for _ in range(2)] == ["ONE", "TWO"]


async def test_return_direct_and_callbacks(configured, model):
    model.script(*(use(call("status", {"system": each})) for each in ("broken", "mail")))
    async with configured("own", OWN, 'tools = ["own.status"]') as ask:
        answer = await ask("Is mail up?")
        assert (await ask("Thanks")).error is None
    assert (answer.text, answer.model_calls) == ("mail is up", 2)
    assert sys.modules["own"].ended == ["mail is up"] and "hunter2" not in str(model.requests)


async def test_a_tool_that_prints_and_fails_leaves_one_json_line(env, model, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "docmind.toml").write_text('tools = ["own:noisy"]')
    model.script(use(call("noisy", {})), say("It is down."))
    ran = await run(env, "ask", "--json", "Is it up?", cwd=tmp_path)
    assert [line["answer"] for line in ran.lines] == ["It is down."]
    assert "loading" in ran.err and "working" in ran.err


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("nowhere:x", "No module"),
        ("own:ended", "no BaseTool"),
        ("own:calculate", "Rename"),
        ("own:spaced", "cannot call"),
    ],
)
async def test_a_bad_path_stops_start_up(configured, path, said):
    with pytest.raises(SetupError, match=said):
        async with configured("own", OWN, f'tools = ["{path}"]'):
            pass


HANGING = """
import asyncio, time
from langchain_core.tools import tool

@tool
def stuck(n: int) -> str:
    "Never returns."
    time.sleep(3600)

@tool
async def waiting() -> str:
    "Never returns."
    await asyncio.sleep(3600)
"""


async def test_tools_that_hang_hold_up_neither_other_work_nor_the_exit(env, model, tmp_path):
    (tmp_path / "own.py").write_text(HANGING)
    (tmp_path / "docmind.toml").write_text('tools = ["own:stuck", "own:waiting"]')
    hanging = use(*(call("stuck", {"n": n}) for n in range(12)), call("waiting", {}))
    model.script(hanging, query("SELECT count(*) FROM sales_data"), say("Done."))
    ran = await run(env | {"DOCMIND_TOOL_SECONDS": "0.5"}, "ask", "--json", "Go", cwd=tmp_path)
    told = [each["content"] for each in model.requests[1]["messages"] if each["role"] == "tool"]
    assert len(told) == 13 and all("timed out after 0.5 s" in each for each in told)
    assert ran.code == 0 and ran.lines[0]["answer"] == "Done." and ran.lines[0]["results"]
