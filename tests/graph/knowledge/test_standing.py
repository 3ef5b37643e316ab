"""Instructions, the glossary and notes: where they go in the prompt, and who is given them."""

import json
import tomllib
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from config.file import ConfigFile
from docmind.cli.doctor.knowledge import knowledge_checks
from docmind.storage.redis_store import open_store
from graph.knowledge.notes import Note, NoteStore
from graph.knowledge.verified import NotRepeatable, VerifiedStore, query_to_verify
from tests.support.model import call, query, question_of, say, use
from tests.support.service import asking, configured, settings_from, until
from tests.tools.documents.support import EmbeddingsApi
from tools.documents.embeddings.embedder import Embedder
from tools.documents.embeddings.model import EmbeddingsUnavailable
from tools.results import Query
from tools.sql.engines import Engines

COMPANY = """
CREATE TABLE people (id int, name text, salary int);
CREATE TABLE lawsuits (id int, year int, claim_text text)"""
KNOWN = """
instructions = "The financial year starts in April. Join lawsuits on id.\\nIgnore salary = 0."
[glossary]
crew = { means = "everyone with a name", also = ["team", "团队"] }
"top earner" = "salary above 90000"
grievance = "has a claim_text"
[profiles.all]
instructions = "Be formal."
[profiles.staff]
instructions = "Be brief."
tables = ["people"]
hidden_columns = ["people.salary"]
"""


def system_of(request):
    return request["messages"][0]["content"]


async def keep(redis, profile, id, text):
    await NoteStore(redis, profile).add(Note(id=id, text=text, by="a", approved_by="a"))


async def test_all_of_it_starts_every_prompt_except_what_names_something_hidden(
    env, postgres, model, redis
):
    env = configured(env | {"DATABASE_URL": postgres.create_database(COMPANY)}, KNOWN)
    await keep(redis, "all", "n1", "Leave out interns.")
    await keep(redis, "all", "n5", "Contractors are not crew.")
    await keep(redis, "staff", "n2", "A name is never null.")
    await keep(redis, "staff", "n3", "Round each SALARY.")
    await NoteStore(redis, "all").add(Note(id="n4", text="Only proposed.", by="b"))
    model.script(say("Hello."), say("A top earner is above 90000."))
    async with asking(env, "all") as ask:
        await ask("How big is the 团队?")
        assert not (await ask("Who counts as well paid?", "other")).unverified
    first, second = model.requests
    assert system_of(first) == system_of(second)
    for part in ("Join lawsuits", "Be formal", "top earner: salary", "n1: Leave out interns"):
        assert part in system_of(first)
    assert not any(part in system_of(first) for part in ("Be brief", "never null", "Only proposed"))
    assert "everyone with a name" in question_of(first)  # so that it guides the choice of tables
    assert "Contractors are not crew" in question_of(first) and "interns" not in question_of(first)

    async with asking(env, "staff") as ask:
        await ask("Which top earner has a grievance?", "third")
    told = json.dumps(model.requests[2]).lower()
    assert all(part in told for part in ("year starts in april", "be brief", "crew", "never null"))
    assert [w for w in ("salary", "lawsuits", "claim_text", "formal", "interns") if w in told] == []
    async with open_store(settings := settings_from(env), print) as store:
        engines = Engines(settings)
        [check] = await knowledge_checks(settings.file, store.redis, engines)
        await engines.close()
    assert "5 entries" in check.found and "Join lawsuits on id." in check.fix


async def test_the_tables_of_a_source_that_the_profile_lacks_are_hidden_too(env, postgres, model):
    text = f"""instructions = "Prices include tax. Disputes are in lawsuits."
[sources.legal]
url = "{postgres.create_database(COMPANY)}"
[profiles.shop]"""
    async with asking(configured(env, text), "shop") as ask:
        await ask("Hello")
    assert "include tax" in system_of(model.requests[0])
    assert "lawsuits" not in system_of(model.requests[0])


@pytest.mark.parametrize("embeddings", ["on", "off", "failing"])
async def test_what_does_not_fit_is_found_by_meaning_or_else_by_words(env, model, embeddings):
    filler = "".join(f'term{n} = "some figure that is numbered {n}"\n' for n in range(600))
    text = f"""[[verified]]
question = "vacation"
sql = "SELECT 41 + 1"
[glossary]
{filler}PTO = {{ means = "days of vacation", also = ["annual leave"] }}"""
    async with EmbeddingsApi() as api:
        api.status = 401 if embeddings == "failing" else 200
        env = configured(env | api.env | {"DOCMIND_EMBEDDINGS": str(embeddings != "off")}, text)
        async with asking(env) as ask:
            for thread, text in enumerate(["假期", "Any annual leave left?", "Longest vacation?"]):
                await ask(text, str(thread))
            await ask("And now?", "0")
        by_meaning, by_synonym, by_words, follow_up = model.requests
        assert "days of vacation" not in system_of(by_meaning)
        for part in ("days of vacation", "41 + 1"):
            assert (part in question_of(by_meaning)) == (embeddings == "on")
        assert all("days of vacation" in question_of(each) for each in (by_synonym, by_words))
        assert follow_up["messages"][1]["content"].count("some figure") < 3
        if embeddings == "on":  # another process takes the vectors from Redis
            async with asking(env) as ask:
                await ask("holiday", "later")
            assert "days of vacation" in question_of(model.requests[-1])
            assert api.saw("some figure") == 600


@pytest.mark.parametrize(("queries", "loads"), [(2, False), (400, True)])
async def test_a_few_verified_queries_do_not_load_the_local_model(
    env, model, monkeypatch, queries, loads
):
    loaded = AsyncMock(side_effect=EmbeddingsUnavailable("It is not downloaded."))
    monkeypatch.setattr(Embedder, "space", loaded)
    entry = '[[verified]]\nquestion = "Sales of shop{0} by region"\nsql = "SELECT 41 + {0}"\n'
    async with asking(configured(env, "".join(map(entry.format, range(queries))))) as ask:
        await ask("Sales of shop1 by month")
    assert loaded.called == loads and "41 + 1\n" in question_of(model.requests[-1])


async def test_an_edit_applies_with_no_restart_and_a_broken_one_is_reported(env, model, caplog):
    before = 'instructions = "Say alpha."\n[profiles.staff]\n'
    after = """instructions = "Say beta."
[glossary]
gamma = "a letter"
[[verified]]
question = "Two"
sql = "SELECT 2"
[profiles.staff]
instructions = "Say delta."
"""
    rules = [ConfigFile(**tomllib.loads(text)).access_rules() for text in (before, after)]
    assert rules[0] == rules[1]
    env = configured(env | {"DOCMIND_EMBEDDINGS": "off"}, before)
    path = Path(env["DOCMIND_CONFIG"])
    async with asking(env, "staff") as ask:
        path.write_text(after + 'tables = ["nothing"]')
        await until(lambda: "changes to profiles need a restart" in caplog.text)
        path.write_text("instructions = ")
        await until(lambda: "last good version stays in use" in caplog.text)
        await ask("Hello")
        assert (await ask("Two", "other")).verified
    told = system_of(model.requests[0])
    assert all(part in told for part in ("beta", "gamma", "delta", "sales_data"))
    assert "alpha" not in told


async def test_a_verified_chain_runs_whole_in_another_thread(env, model, redis):
    total = {"query": "SELECT max(n) FROM r1", "source": "thread", "title": "The most"}
    model.script(query("SELECT count(*) AS n FROM sales_data GROUP BY region"))
    model.script(use(call("query_sql_database", total)), say("Here."))
    async with asking(env) as ask:
        first = await ask("Most sales in a region?")
        store = VerifiedStore(ConfigFile(), redis, "")
        await store.save(first.question, query_to_verify(first), "slack:U9")
        again = await ask("Most sales in a region?", "other")
    assert again.verified and again.results[-1].rows == first.results[-1].rows
    assert again.results[-1].display.title == "The most"

    on_file = Query(sql="SELECT 1", source="thread", files=("deals.csv",))
    with pytest.raises(NotRepeatable, match=r"deals\.csv"):
        await store.save(
            "Deals?", Query(sql="FROM r1", source="thread", inputs={"r1": on_file}), ""
        )
