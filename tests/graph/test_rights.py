"""What a profile may not read never reaches the model."""

import json
import uuid

import pytest

from bots.buttons import steps_reply
from config.errors import SetupError
from graph.question import Rerun
from graph.state import TurnContext
from tests.support.model import call, query, say, use
from tests.support.service import asking, configured, run, settings_from
from tools.documents.library import Library
from tools.registry import CONTROL_TOOLS

COMPANY = """
CREATE TYPE grade AS ENUM ('zebra', 'okapi');
CREATE TABLE people (id int PRIMARY KEY, name text, team text, grade grade, salary int);
INSERT INTO people VALUES (1, 'Quill', 'Falcon', 'zebra', 91234),
    (2, 'Yara', 'Heron', 'okapi', 87654);
CREATE TABLE lawsuits (id int, person int REFERENCES people, claim text);
INSERT INTO lawsuits VALUES (1, 1, 'embezzlement');
ANALYZE"""
RULES = """
[glossary]
"top earner" = "salary above 90000"
"crew" = "everyone in a team"

[[verified]]
question = "Top earner in each crew"
sql = "SELECT team, max(salary) FROM people GROUP BY 1"

[[verified]]
question = "Size of each crew"
sql = "SELECT team, count(*) FROM people GROUP BY 1"

[profiles.all]
[profiles.blind]
send_rows_to_model = false
[profiles.offline]
disabled_tools = ["query_sql_database"]
[profiles.staff]
tables = ["public.people"]
hidden_columns = ["people.salary"]
"""


@pytest.fixture(scope="module")
def company(postgres):
    return postgres.create_database(COMPANY)


@pytest.fixture
def env(env, company):
    return configured(env | {"DATABASE_URL": company, "DOCMIND_EMBEDDINGS": "off"}, RULES)


def sent(model, since=0):
    return json.dumps(model.requests[since:], ensure_ascii=False)


async def test_hidden_names_stay_out_of_prompts_hints_terms_and_verified_queries(env, model):
    model.script(
        query("SELECT * FROM people", "SELECT salari FROM people", "SELECT 1 FROM lawsuit"),
        use(
            call("find_values", {"phrase": "embezzle"}), call("describe_tables", {"search": "law"})
        ),
        query("SELECT name FROM people"),
        say("Quill and Yara."),
    )
    async with asking(env, "staff") as ask:
        answer = await ask("Top earner in each crew")
        assert (await ask("Size of each crew", "other")).verified
    assert not answer.verified and len(answer.results) == 1
    assert "everyone in a team" in sent(model) and "count(*)" in sent(model)
    assert [w for w in ("salary", "lawsuits", "embezzlement", "91234") if w in sent(model)] == []


async def test_narrowing_takes_earlier_rows_away_and_widening_does_not(env, model):
    model.script(query("SELECT name, salary FROM people"), say("Quill earns 91234."))
    async with asking(env, "all") as ask:
        await ask("Who earns what?")
    model.script(query("SELECT team FROM people"), say("Falcon and Heron."))
    async with asking(env, "staff") as ask:
        await ask("And their teams?")
    assert "Who earns what?" in sent(model, 2)
    assert "91234" not in sent(model, 2) and "salary" not in sent(model, 2)
    async with asking(env, "all") as ask:
        await ask("Thanks")
    assert "Falcon and Heron." in sent(model, 4)


async def test_a_turn_cut_short_does_not_resume_under_narrower_rights(env, model):
    async def crash(step):
        if step.node == "agent" and len(model.requests) == 2:
            raise SystemError

    model.script(query("SELECT salary FROM people"), say("91234"))
    async with asking(env, "all") as ask:
        with pytest.raises(SystemError):
            await ask("Who earns what?", id="q", context=TurnContext(crash))
    async with asking(env, "staff") as ask:
        answer = await ask("Who earns what?", id="q")
    assert "91234" not in sent(model, 2) and not answer.results


async def test_an_unfinished_turns_terms_and_examples_go_when_rights_narrow(env, model):
    model.script(query("SELECT count(*) FROM generate_series(1, 9e3) a, generate_series(1, 9e3) b"))
    async with asking(env | {"SQL_APPROVAL_COST": "500"}, "all") as ask:
        assert (await ask("Name the top earner in each crew")).pause
    async with asking(env, "staff") as ask:
        await ask("Never mind")
    assert "max(salary)" in json.dumps(model.requests[0])
    assert "Name the top earner" in sent(model, 1) and "salary" not in sent(model, 1)


async def test_a_schedules_refused_sql_reaches_neither_model_nor_button(env, model):
    hidden, allowed = "SELECT 1 FROM lawsuits WHERE claim = 'fraud'", "SELECT max(id) FROM people"
    async with asking(env, "staff") as ask:
        for saved in [(hidden,), (hidden, allowed)]:
            failed = await ask("How are we doing?", rerun=Rerun(schedule="s", sql=saved))
            assert failed.error and "lawsuits" not in steps_reply(failed).text
        assert not (await ask("Why?")).error
    assert allowed in sent(model) and "lawsuits" not in sent(model) and "fraud" not in sent(model)


async def test_without_rows_the_model_sees_no_value_by_any_path(env, model):
    model.script(
        query("SELECT name::int FROM people", "SELECT id FROM people WHERE team = 'falcom'"),
        use(call("find_values", {"phrase": "quil"})),
        query("SELECT * FROM people"),
        say("The top salary is 91,000."),  # a correction would name the nearest real value
        say("Here are the 2 people."),
    )
    async with asking(env, "blind") as ask:
        answer = await ask("Who works here?")
        await ask("Size of each crew")
        await ask("Chart that")
    assert answer.results[-1].rows[0] == ("1", "Quill", "Falcon", "zebra", "91234")
    assert answer.text == "Here are the 2 people." and not answer.unverified
    values = ("Quill", "Yara", "Falcon", "Heron", "zebra", "91234", "91,234", "embezzlement")
    assert [value for value in values if value in sent(model)] == []


async def test_a_tool_that_is_off_is_neither_offered_nor_run(env, model):
    model.script(query("SELECT name FROM people"), say("I cannot."))
    async with asking(env, "offline") as ask:
        answer = await ask("Size of each crew")
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert offered - set(CONTROL_TOOLS) == {"calculate"}
    assert "salary" not in sent(model) and "Quill" not in sent(model) and not answer.results
    assert [step.outcome for step in answer.steps if step.tool] == ["refused"]

    misspelt = configured(env, '[profiles.a]\ndisabled_tools = ["web_search"]')
    with pytest.raises(SetupError, match=r"no tool web_search; choose from .*search_web"):
        async with asking(misspelt):
            pass


async def test_a_role_brings_its_row_security_to_the_terminal(env, model, postgres):
    role = f"r{uuid.uuid4().hex}"
    database = postgres.create_database(
        f"""{COMPANY}; CREATE ROLE {role}; GRANT SELECT ON people TO {role};
        ALTER TABLE people ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON people USING (team = 'Heron')"""
    )
    rules = f'[access]\ndefault = "none"\n[profiles.heron]\nrole = "{role}"'
    env = configured(env | {"DATABASE_URL": database}, rules)
    model.script(query("SELECT name FROM people"), say("Yara."))
    ran = await run(env, "chat", "--json", "--profile", "heron", input="Who?\ntables\n")
    asked, tables = ran.lines
    assert asked["results"][0]["rows"] == [["Yara"]]
    assert "people" in tables["answer"] and "lawsuits" not in tables["answer"] + sent(model)
    assert "Falcon" not in sent(model)

    for profile, fault in [(None, 'access.default is "none"'), ("x", 'no profile "x"')]:
        with pytest.raises(SetupError, match=f"{fault}. Give --profile one of: heron"):
            async with asking(env, profile):
                pass


async def test_documents_are_narrowed_by_path(env, model, tmp_path):
    for name, text in [("handbook/a.md", "Leave is 25 days."), ("board/b.md", "Leave is ending.")]:
        (tmp_path / "docs" / name).parent.mkdir(parents=True)
        (tmp_path / "docs" / name).write_text(text)
    env = configured(env, '[profiles.a]\ndocuments = ["handbook/**"]')
    env["DOCMIND_EMBEDDINGS"] = "off"
    library = Library(settings_from(env))
    await library.refresh(tmp_path / "docs", print)
    await library.close()
    model.script(use(call("query_knowledge_base", {"query": "leave"})), say("25 days."))
    async with asking(env, "a") as ask:
        await ask("How much leave?")
    assert "25 days" in sent(model) and "ending" not in sent(model) and "board" not in sent(model)
