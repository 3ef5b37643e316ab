"""Data files and tables that people share in Slack, through the real service."""

import json
from pathlib import Path

import pytest

from tests.support.model import call, question_of, say, use
from tests.support.service import configured, serving, until
from tests.support.slack_rules import shown
from tests.support.thread_files import KEYWORDS_ONLY

DEALS = b"""Deals of the quarter;;;

client;stage;closed;amount
Kestrel;won;03/04/2025;6.300,00
Osprey;lost;05/06/2025;1.200,50
Heron;won;07/08/2025;99,25
Total;;;7.599,75
"""
TOTAL = "SELECT sum(amount) AS total FROM deals"
PROFILE = '[access]\ndefault = "a"\n[profiles.a]\n'


def analyst(request):
    """Runs the question's last line on the thread's tables."""
    if request["messages"][-1]["role"] == "tool":
        return say("Done.")
    sql = question_of(request).splitlines()[-1]
    return use(call("query_sql_database", {"query": sql, "source": "thread"}))


@pytest.fixture
def env(env, slack, model):
    model.respond = analyst
    return env | slack.env | KEYWORDS_ONLY


@pytest.fixture
def ask(slack):
    async def ask(text, thread=None, **fields):
        before = len(slack.answers("C1", thread)) if thread else 0
        sent = await slack.mention(text, thread=thread, **fields)
        ask.thread = thread or sent
        await until(lambda: len(slack.answers("C1", ask.thread)) > before)
        return shown(slack.answers("C1", ask.thread)[before])

    return ask


def pasted(*rows):
    cells = [[{"type": "raw_text", "text": cell} for cell in row] for row in rows]
    return [{"id": 1, "blocks": [{"type": "table", "rows": cells}]}]


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[-1]["tools"]]


def stored(env):
    return list(Path(env["DOCMIND_HOME"]).glob("thread-tables/**/*.parquet"))


async def test_a_file_is_a_table_on_any_worker_until_forget(env, slack, model, ask, tmp_path):
    async with serving(env):
        text, thread = await ask(TOTAL, files=[slack.file("deals.csv", DEALS)]), ask.thread
        assert "7599.75" in text.replace(",", "") and "deals.csv" in text
        assert "ambiguous. I read them day first" in text and "left out Total rows (1)" in text
        prompt = model.requests[-1]["messages"][0]["content"]
        assert "stage text [values: 'lost', 'won'], closed date" in prompt and "3 rows" in prompt
        assert "query_knowledge_base" in offered(model)
        assert "does not exist" in await ask(TOTAL)
        assert prompt.startswith(model.requests[-1]["messages"][0]["content"])

        other = ask.thread
        await ask("", other, files=[slack.file("deals.csv", DEALS)])
        larger = slack.file("deals.csv", b"amount\n" + b"2\n" * 2001)
        assert "4,002" in await ask(TOTAL, other, files=[larger])
        assert "query_knowledge_base" not in offered(model)

    elsewhere = env | {"DOCMIND_HOME": str(tmp_path / "another machine")}
    async with serving(elsewhere):
        owners = pasted(["client", "owner"], ["Kestrel", "A|B"], ["Heron", "Cy"])
        joined = "SELECT owner FROM deals JOIN pasted USING (client) WHERE amount > 100"
        text = await ask(joined, thread, attachments=owners)
        assert "A|B" in text and "Cy" not in text
        assert "left out Total rows" in await ask("FROM r1", thread)

        look_up = use(call("find_values", {"phrase": "ospry"}))
        model.script(look_up, say("According to deals.csv, it is Osprey."))
        assert "According to deals.csv" in await ask("Is ospry a client?", thread)
        assert "deals.client = 'Osprey'" in model.requests[-1]["messages"][-1]["content"]

        assert len(stored(elsewhere)) == 2
        await ask("forget", thread)
        assert not stored(elsewhere)
        assert "does not exist" in await ask(TOTAL, thread)


async def test_rights_govern_a_threads_tables(env, slack, model, ask):
    async with serving(configured(env, PROFILE + 'disabled_tools = ["query_knowledge_base"]')):
        files = [slack.file("deals.csv", DEALS), slack.file("bad.parquet", b"PAR1")]
        text, thread = await ask("SELECT client FROM deals", files=files), ask.thread
        assert "Kestrel" in text and "could not read `bad.parquet`. It is damaged" in text

    model.requests.clear()
    async with serving(configured(env, PROFILE + "send_rows_to_model = false")):
        assert "does not exist" in await ask(TOTAL, thread)
        assert not stored(env)
        shared = {
            "files": [slack.file("deals.csv", DEALS)],
            "attachments": pasted(["code", "n"], ["Merlin", "4"]),
        }
        text = await ask("FROM deals, pasted", thread, **shared)
        assert "Kestrel" in text and "Merlin" in text
        await ask("SELECT client::int FROM r1", thread)
    assert "query_knowledge_base" not in offered(model)
    sent = json.dumps(model.requests)
    assert not [each for each in ("Kestrel", "Merlin", "03/04", "'lost'") if each in sent]
