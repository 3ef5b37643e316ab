"""The glossary and verified queries."""

import json

import pytest

from config.file import ConfigFile
from graph.knowledge.verified import VerifiedStore, can_be_verified
from graph.question import Remark, SharedFile
from tests.support.model import query, question_of, say
from tests.support.service import asking, configured, run
from tools.results import Query

CONFIG = """
[glossary]
"big sale" = "a sale above the cut-off"
"cut-off" = "1500"
"大单" = "金额超过 1500 的销售"
"churn" = "no order in a year"

[[verified]]
question = "Sales by region"
sql = "SELECT region, sum(amount) FROM sales_data GROUP BY 1 ORDER BY 2 DESC"

[[verified]]
question = "Sales > 1500"
sql = "SELECT id FROM renamed_since"
"""


@pytest.fixture
def env(env, tmp_path):
    (tmp_path / "docmind.toml").write_text(CONFIG, "utf-8")
    return env | {"DOCMIND_CONFIG": str(tmp_path / "docmind.toml"), "DOCMIND_EMBEDDINGS": "off"}


@pytest.mark.parametrize(
    ("question", "shown", "not_shown"),
    [
        ("How many Big Sales were there?", ["above the cut-off", "cut-off: 1500"], ["no order"]),
        ("上个月有几个大单", ["金额超过"], ["cut-off", "SELECT"]),
        ("Show sales by region for March", ["sum(amount)"], ["cut-off"]),
        ("Sales < 1500", [], ["renamed_since", "no order"]),
    ],
)
async def test_what_is_relevant_reaches_the_prompt(ask, model, question, shown, not_shown):
    await ask(question)
    told = question_of(model.requests[0])
    assert all(part in told for part in shown) and not any(part in told for part in not_shown)
    assert told.endswith(question)


async def test_a_verified_question_needs_no_model_and_takes_follow_ups(ask, model):
    answer = await ask(" sales  by Region？")
    assert (answer.verified, answer.model_calls, model.requests) == (True, 0, [])
    assert "Verified" in answer.text and answer.results[0].rows[0] == ("华东", "5370.00")
    model.script(say("华东, with 5,370."))
    follow_up = await ask("Who is first?")
    assert (follow_up.sources, follow_up.verified) == (("sales_data",), False)


async def test_the_model_takes_over_from_a_verified_query_that_fails(ask, model):
    model.script(query("SELECT id FROM sales_data WHERE amount > 1500"), say("These."))
    answer = await ask("Sales > 1500")
    assert "renamed_since" in model.requests[0]["messages"][-1]["content"]
    assert (answer.text, answer.verified) == ("These.", False)


@pytest.mark.parametrize(
    "material",
    [
        {"files": (SharedFile(name="new.csv"),)},
        {"with_files": True},
        {"quoted": (Remark(author="Ann", text="| region |"),)},
    ],
)
async def test_a_question_with_material_is_neither_short_cut_nor_saved(ask, model, material):
    model.script(query("SELECT 1 + 1"), say("Here."))
    answer = await ask("Sales by region", **material)
    assert not answer.verified and not can_be_verified(answer)
    assert "sum(amount)" not in question_of(model.requests[0])


FIRST_PROFILE = '[access]\ndefault = "staff"\n[profiles.staff]\ntables = ["sales_data"]\n'


async def test_a_first_profile_keeps_the_saved_queries_that_it_can_run(env, redis):
    before = VerifiedStore(ConfigFile(), redis, "")
    await before.save("How many sales?", Query(sql="SELECT count(*) FROM sales_data"), "slack:U1")
    await before.save("Which tables?", Query(sql="SELECT relname FROM pg_class"), "slack:U1")
    async with asking(configured(env, FIRST_PROFILE)) as ask:
        assert (await ask("How many sales?")).verified
        assert not (await ask("Which tables?", "other")).verified


async def test_the_doctor_names_broken_queries_and_those_that_a_profile_lacks(env, redis):
    older = {"format": 1, "question": "How many sales?", "sql": "SELECT 1 FROM sales_data"}
    await redis.hset("docmind:verified", "how many sales", json.dumps(older | {"by": "slack:U1"}))
    ran = await run(configured(env, CONFIG + FIRST_PROFILE), "doctor")
    assert 'FAIL  Verified queries: "Sales > 1500" is broken' in ran.out
    assert "are not used in staff" in ran.out and older["sql"] in ran.out
    assert "Sales by region" not in ran.out
