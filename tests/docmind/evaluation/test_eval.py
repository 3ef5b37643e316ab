import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from langchain_core.tools import StructuredTool

import docmind.sample
from bots.platform import Request
from config.access import Rights
from config.errors import SetupError
from docmind.cli import eval as command
from docmind.evaluation.cases import read_cases
from docmind.storage.answers import AnswerStore
from graph.answer import Answer, Step
from graph.knowledge.notes import Note, NoteStore
from graph.question import Question
from tests.support.model import Failure, call, query, say, use
from tests.support.service import configured, run, settings_from
from tools.results import QueryResult, ResultStore


def case(name, gold="SELECT 1", db=None, **turn):
    return {"id": name, "db": db, "turns": [{"question": f"{name}?", "gold": [gold], **turn}]}


def answering(*statements):
    return [reply for sql in statements for reply in (query(sql), say("Here it is."))]


@pytest.fixture
def evaluate(env, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "start", lambda *needs: settings_from(env))

    async def evaluate(*cases, least=None):
        (file := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
        options = command.EvalOptions(
            file, False, [], None, tmp_path / "out", False, least, True, None
        )
        return await command.run_eval(options), json.loads(capsys.readouterr().out)

    return evaluate


async def test_it_judges_reports_gates_and_leaves_nothing(evaluate, model, redis, tmp_path):
    model.script(query("SELECT nope"), *answering("SELECT 5, 1", "SELECT 2"))
    status, report = await evaluate(case("a", instructions="In euros."), case("b"), least="60%")
    assert status == 1
    assert report["turns"] == {"correct": 1, "total": 2, "accuracy": 0.5}
    assert (report["model_calls"], report["tokens_in"]) == (5, 500)
    assert "In euros." in model.requests[0]["messages"][-1]["content"]
    assert "nope" in (tmp_path / "out").read_text()
    assert not await redis.keys("docmind:result:*") + await redis.keys("*eval*")

    model.script(*answering("SELECT 1"))  # a finished run is not reused
    status, report = await evaluate(case("b"), least="1")
    assert (status, report["wrong"]) == (0, [])


@pytest.mark.parametrize("limit", ["", "LIMIT 3"])
async def test_ties_on_a_key_that_is_not_selected(evaluate, model, limit):
    rows = "SELECT n FROM (VALUES ('a', 1), ('b', 2), ('c', 2)) t (n, k) ORDER BY"
    model.script(*answering(f"{rows} k, n", f"{rows} k, n DESC", f"{rows} k DESC"))
    _, report = await evaluate(*(case(n, f"{rows} k {limit};", ordered=True) for n in "xyz"))
    assert [each["id"] for each in report["wrong"]] == ["z"]


async def test_bad_gold_is_a_broken_case_and_cannot_write(evaluate, model):
    status, report = await evaluate(case("a", "DELETE FROM canary"), case("b", "SELECT nope"))
    assert (status, len(report["broken"]), report["turns"]["total"]) == (3, 2, 0)
    assert not model.requests


@pytest.mark.parametrize(("change", "calls"), [(None, 2), ("case", 4), ("model", 4)])
async def test_an_outage_is_not_wrong_and_resumes(evaluate, model, env, tmp_path, change, calls):
    model.script(*answering("SELECT 1"), Failure(402))
    status, report = await evaluate(case("a"), case("b"))
    assert (status, report["wrong"], len(report["unfinished"])) == (3, [], 1)
    with (tmp_path / "out").open("a") as results:
        results.write('{"format":1,"key":"cut sh')

    if change == "model":
        env["LLM_MODEL"] = "another"
    model.requests.clear()
    model.script(*answering("SELECT 1", "SELECT 1"))
    first = case("a", "SELECT 1.0" if change == "case" else "SELECT 1")
    status, report = await evaluate(first, case("b"))
    assert (status, report["turns"]["correct"], len(model.requests)) == (0, 2, calls)


async def test_what_a_users_tool_prints_stays_out_of_the_report(evaluate, model, env, monkeypatch):
    noisy = SimpleNamespace(
        tool=StructuredTool.from_function(lambda: print("x"), name="noisy", description=".")
    )
    monkeypatch.setitem(sys.modules, "noisy", noisy)
    monkeypatch.setattr(sys, "path", list(sys.path))
    env |= configured(env, 'tools = ["noisy:tool"]')
    model.script(use(call("noisy", {})), *answering("SELECT 1"))
    status, report = await evaluate(case("a"), least="1")
    assert (status, report["model_calls"]) == (0, 3)


async def test_several_databases(evaluate, model, postgres):
    urls = [postgres.create_database(f"CREATE TABLE t AS SELECT {n} AS n") for n in (1, 2)]
    one, two = (url.rpartition("/")[2] for url in urls)
    model.script(*answering("SELECT n FROM t", "SELECT n FROM t"))
    missing = (case(name, db="_missing") for name in "cde")
    status, report = await evaluate(*missing, case("a", db=one), case("b", "SELECT 2", two))
    assert (status, report["turns"]["correct"]) == (3, 2)
    assert [each["id"] for each in report["unfinished"]] == ["c", "d", "e"]


async def test_the_demos_gold_answers_its_own_cases(env, model):
    cases = read_cases(Path(docmind.sample.__file__).with_name("questions.jsonl"))
    model.script(*answering(*(turn.gold[0] for each in cases for turn in each.turns)))
    ran = await run(env, "eval", "--demo", "--min-accuracy", "100%")
    assert ran.code == 0, ran.err
    assert "12/12 100.0%" in ran.out


async def test_a_rating_is_exported_until_it_is_forgotten(env, redis, tmp_path):
    answers = AnswerStore(redis, ResultStore(redis, 60), 60)
    for name in ("a", "a", "b", "c"):
        result = QueryResult(sql=f"SELECT {name}", columns=[{"name": "n"}], rows=[["secret"]])
        question = Question(id=name, thread_id="t", asker="u", place="p", text=f"{name}?\u2028")
        await answers.put(
            Request(platform="slack", question=question, asked_at=0, address={}),
            Answer(text="secret", results=[result], steps=[Step(node="respond", state="idle")]),
            Rights(),
        )
    for name, user, rating in [("b", "1", "down"), ("b", "2", "down"), ("c", "1", "down")]:
        await answers.rate(name, user, rating)
    await answers.rate("c", "1", "up")
    assert await redis.ttl("docmind:disliked:t") > 7 * 24 * 3600

    ran = await run(env, "export-cases")
    [exported] = ran.lines
    assert [(turn["question"], turn["note"]["ran"]) for turn in exported["turns"]] == [
        ("a?\u2028", ["SELECT a"]),
        ("b?\u2028", ["SELECT b"]),
    ]
    assert "secret" not in ran.out and len(ran.out.splitlines()) == 1
    (file := tmp_path / "cases").write_text(ran.out)
    with pytest.raises(SetupError, match='line 1: turn 2: "gold" is still empty'):
        read_cases(file)

    await answers.forget("t")
    assert await redis.keys() == [b"docmind:format"]


async def test_it_shows_whether_a_change_of_knowledge_helped(evaluate, model, redis):
    model.script(*answering("SELECT 2", "SELECT 2", "SELECT 1", "SELECT 2"))
    assert (await evaluate(case("a"), case("b")))[1]["since_last_run"] is None
    await NoteStore(redis, "").add(Note(id="n", text="It is one.", by="a", approved_by="a"))
    since = (await evaluate(case("a"), case("b")))[1]["since_last_run"]
    assert since["knowledge_changed"] and since["after"]["correct"] == 1
    assert (since["now_right"], since["now_wrong"]) == ([{"id": "a", "turn": 1}], [])


async def test_the_last_shown_result_is_judged(evaluate, model, tmp_path):
    def then_hidden(shown, hidden):
        look_up = call("query_sql_database", {"query": hidden, "show": False})
        return query(shown), use(look_up), say("Here it is.")

    model.script(*then_hidden("SELECT 1", "SELECT 2"), *then_hidden("SELECT 2", "SELECT 1"))
    _, report = await evaluate(case("a"), case("b"))
    assert [each["id"] for each in report["wrong"]] == ["b"]
    first = json.loads((tmp_path / "out").read_text().splitlines()[0])
    assert first["turns"][0]["sql"] == "SELECT 1"


async def test_rows_from_the_thread_are_judged_like_the_databases(evaluate, model):
    rows = (
        "SELECT n, n / 3.0 AS third, n > 1 AS big, date '2025-01-01' + n AS day, "
        "timestamptz '2025-01-01 10:00:00.5+00' AS at, n * interval '1 day 90 minutes' AS took, "
        "ARRAY[n, 2] AS pair FROM generate_series(1, 3) n"
    )
    turns = [case("all", rows), case("the last", f"{rows} WHERE n = 3")]
    turns = [each["turns"][0] for each in turns]
    for attempts in (["* FROM r1 WHERE n = 3"], ["nope FROM r1", "* FROM r1 WHERE n = 2"]):
        calls = [{"query": f"SELECT {sql}", "source": "thread"} for sql in attempts]
        model.script(*answering(rows))
        model.script(*(use(call("query_sql_database", each)) for each in calls), say("Here."))
    status, report = await evaluate({"id": "a", "turns": turns}, {"id": "b", "turns": turns})
    assert (status, report["wrong"]) == (
        0,
        [{"id": "b", "turn": 2, "why": "the last result differs"}],
    )
