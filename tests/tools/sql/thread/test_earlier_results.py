"""Earlier results as the tables r1, r2 and so on."""

import uuid

import pytest
from redis.asyncio import Redis

from bots.buttons import sql_reply
from config.access import Rights
from config.file import ConfigFile
from graph.knowledge.verified import VerifiedStore
from graph.question import Decision, Found, Rerun
from tests.support.model import call, query, question_of, say, use
from tests.support.service import asking, configured
from tools.sql.thread.notices import why_not_repeatable

SCORES = """CREATE TABLE scores AS SELECT n AS id, n * 1.5 AS points FROM generate_series(1, 20) n;
CREATE TABLE teams AS SELECT n AS id, chr(64 + n) AS team FROM generate_series(1, 3) n"""
JOINED = "SELECT team, points FROM r1 JOIN r2 USING (id) ORDER BY points DESC"


def on_thread(sql):
    return use(call("query_sql_database", {"query": sql, "source": "thread"}))


def tool_texts(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


@pytest.fixture
def env(env, postgres):
    return env | {"DATABASE_URL": postgres.create_database(SCORES)}


async def test_results_are_joined_followed_up_and_repeated(env, model):
    async with asking(env) as ask:
        both = query("SELECT * FROM scores", "SELECT * FROM teams")
        model.script(both, on_thread(JOINED), say("C leads."))
        first = await ask("Points by team?")
        assert [text.splitlines()[-1] for text in tool_texts(model)] == [
            f'(Table r{n} in the source "thread".)' for n in (1, 2, 3)
        ]
        assert first.results[-1].rows == (("C", "4.5"), ("B", "3.0"), ("A", "1.5"))

    async with asking(env) as ask:
        second = "WITH x AS (FROM r1) SELECT team FROM R3 ORDER BY points DESC OFFSET 1 LIMIT 1"
        model.script(on_thread(second), say("B."))
        answer = await ask("Of those, the second highest?")
        [result] = answer.results
        assert (result.name, result.source, result.rows) == ("r4", "thread", (("B",),))
        assert answer.sources == ("scores", "teams")
        steps = ["SELECT * FROM scores", "SELECT * FROM teams", JOINED, second]
        assert [step.sql for step in result.query.chain()] == steps
        assert why_not_repeatable(result.query) is None

        model.script(on_thread("FROM r1"), say("Nothing."))
        assert '"r1" does not exist' in (await ask("And here?", "another")).text

        await Redis.from_url(env["REDIS_URL"]).delete(f"docmind:result:{first.result_ids[0]}")
        model.script(on_thread("FROM r1"), say("Nothing."))
        assert "r1 has expired" in (await ask("The scores again?")).text


async def test_a_chain_runs_afresh_under_the_rights_of_the_day(env, model):
    async with asking(env) as ask:
        both = query("SELECT * FROM scores", "SELECT id, team, now() AS at FROM teams")
        model.script(both, on_thread("FROM r1 JOIN r2 USING (id)"), on_thread("FROM r3"), say("Ok"))
        saved = (await ask("Points by team?")).results[-1]
        rerun = Rerun(schedule="s1", queries=(saved.query,))
        again = await ask("Points by team?", "run", rerun=rerun)
        assert [row[:3] for row in again.results[0].rows] == [row[:3] for row in saved.rows]
        assert again.results[0].rows[0][3] != saved.rows[0][3]
        assert again.results[0].query == saved.query

    rules = '[access]\ndefault = "few"\n[profiles.few]\ntables = ["teams"]'
    async with asking(configured(env, rules)) as ask:
        refused = await ask("Points by team?", "later", rerun=rerun)
        assert refused.error and not refused.results
        model.script(on_thread("FROM r1"), say("Nothing."))
        assert '"r1" does not exist' in (await ask("The scores again?")).text


async def test_a_cut_off_and_row_security_are_passed_on(env, model, postgres):
    role = f"r{uuid.uuid4().hex}"
    database = postgres.create_database(
        f"""{SCORES}; CREATE ROLE {role}; GRANT SELECT ON scores TO {role};
        ALTER TABLE scores ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON scores USING (id > 1)"""
    )
    rules = f'[access]\ndefault = "some"\n[profiles.some]\nrole = "{role}"'
    env = configured(env | {"DATABASE_URL": database, "SQL_MAX_ROWS": "12"}, rules)
    async with asking(env) as ask:
        model.script(query("SELECT * FROM scores"), on_thread("SELECT id FROM r1"), say("Here."))
        await ask("The scores?")
        model.script(on_thread("SELECT count(*) AS scores FROM r2"), say("A part."))
        answer = await ask("How many?")
    assert "rests on r1, which was cut off at 12 rows" in tool_texts(model)[-1]
    assert "`r1`, a result that was cut off at 12 rows" in answer.text
    assert "Row security applies to `scores`" in answer.text
    assert answer.sources == ("scores",)


async def test_the_parts_of_a_report_read_earlier_results_and_their_own(env, model):
    def respond(request):
        asked, done = question_of(request), sum(m["role"] == "tool" for m in request["messages"])
        if "only plan" in asked:
            return say("Team A?\nTeam B?")
        if not asked.startswith("Team") or done > 1:
            return say("Done.")
        if done:
            return on_thread("SELECT points FROM r1 JOIN r2 USING (id)")
        return query(f"SELECT id FROM teams WHERE team = '{asked[5]}'")

    async with asking(env) as ask:
        model.script(query("SELECT * FROM scores"), say("Here."))
        await ask("The scores?")
        model.respond = respond
        report = await ask("report: the teams")
    found = {each.name: each.rows[0][0] for each in report.results}
    assert found == {"r2": "1", "r3": "1.5", "r4": "2", "r5": "3.0"}
    assert sql_reply(report).text.count("FROM teams") == 3  # B's is r4, and was r2 to its part
    assert ["r2 meant" in text for text in tool_texts(model)[-4:]] == [False, True, False, True]


async def test_a_costly_chain_shows_every_query_that_a_yes_would_run(env, model, redis):
    async with asking(env) as ask:
        both = query("SELECT * FROM scores", "SELECT * FROM teams")
        model.script(both, on_thread(JOINED), say("C leads."))
        saved = (await ask("Points?")).results[-1].query
    await VerifiedStore(ConfigFile(), redis, "").save("Points?", saved, "admin")
    async with asking(env | {"SQL_APPROVAL_COST": "0.001"}) as ask:
        paused = await ask("Points?", "other")
        assert all(step.sql in paused.text for step in saved.chain())
        assert (await ask("", "other", decision=Decision(pause=paused.pause.id, yes=True))).verified


async def test_a_repeated_chain_keeps_its_names_apart_from_the_threads(env, model):
    last = "SELECT team FROM r1 WHERE id = 1"
    async with asking(env) as ask:
        model.script(query("SELECT * FROM teams"), on_thread(last), say("A."))
        rerun = Rerun(schedule="s1", queries=((await ask("First?")).results[-1].query,))
        again = await ask("First?", "run", rerun=rerun)
        assert again.results[0].name == "r1"
        assert "FROM teams" in sql_reply(again).text and last in sql_reply(again).text
        await ask("And the second?", "run")
        assert "not this thread's" in tool_texts(model)[0] and "FROM teams" in tool_texts(model)[0]


async def test_a_saved_query_never_moves_to_another_source(env, model, postgres):
    rules = f'[sources.other]\nurl = "{postgres.create_database(SCORES)}"\n'
    rules += '[access]\ndefault = "few"\n[profiles.few]\nsources = ["other"]'
    async with asking(configured(env, rules)) as ask:
        answer = await ask("Teams?", rerun=Rerun(schedule="s1", sql=("SELECT * FROM teams",)))
    assert "no source main" in answer.error and not answer.results


async def test_a_headline_in_the_answer_is_kept_from_a_model_that_sees_no_rows(env, model):
    rules = '[access]\ndefault = "blind"\n[profiles.blind]\nsend_rows_to_model = false'
    found = Found(rights=Rights(), headline="Points: **31,415**", reply="Reply here.")
    async with asking(configured(env, rules)) as ask:
        rerun = Rerun(schedule="s1", sql=("SELECT 1",), found=found)
        assert "31,415" in (await ask("Points", rerun=rerun)).text
        await ask("Why?")
    assert "31,415" not in str(model.requests[-1])
