"""A report: a plan, its parts side by side, and one checked summary."""

import asyncio
import json

import pytest
from redis.exceptions import ConnectionError

from graph.checkpoints.choose import storage_id
from graph.report import parts_in
from graph.state import TurnContext
from tests.support.model import Failure, query, question_of, say
from tests.support.service import asking, until

SQL = {
    "Sales by region?": "SELECT region, sum(amount) FROM sales_data GROUP BY 1 ORDER BY 2 DESC",
    "How many sales?": "SELECT count(*) FROM sales_data",
    "Refunds?": "SELECT * FROM refunds",
    "Every pair?": "SELECT count(*) FROM generate_series(1, 1e6) a, generate_series(1, 1e6) b",
}


def reporter(parts, summaries, meet=None):
    async def respond(request):
        asked, last = question_of(request), request["messages"][-1]
        if "only plan" in asked:
            return say(
                "Here is the plan:\n" + "\n".join(f"{n}. {p}" for n, p in enumerate(parts, 1))
            )
        if asked not in parts:
            return summaries.pop(0)
        if last["role"] == "tool":
            return say("It is 777.")
        if meet:
            await meet.wait()  # only parts that run side by side get past
        return query(SQL[asked]) if asked in SQL else Failure(401)

    return respond


async def test_the_parts_that_work_arrive_and_the_others_are_named(ask, model):
    parts = [*SQL, "Unlucky?"]
    summaries = [say("华东 leads with 5,730."), say("华东 leads with 5,370, of 10 sales.")]
    model.respond = reporter(parts, summaries, asyncio.Barrier(len(parts)))
    answer = await ask("Report: sales")
    assert answer.titles == ("Sales by region?", "How many sales?")
    assert [result.rows[0] for result in answer.results] == [("华东", "5370.00"), ("10",)]
    summary, missed = answer.text.split("\n\n")
    assert summary == "华东 leads with 5,370, of 10 sales." and not (answer.error or answer.pause)
    assert [line[2:].partition(" (")[0] for line in missed.splitlines()[1:]] == parts[2:]
    assert "refunds" in missed and "API key" in missed and "777" not in answer.text
    assert answer.sources == ("sales_data",) and answer.model_calls == len(model.requests) - 1

    model.script(say("华东."))
    await ask("Which was first?")
    assert "5370.00" in json.dumps(model.requests[-1])


async def test_the_summary_is_written_with_the_parts_notes_which_are_no_evidence(ask, model):
    model.respond = reporter(["How many sales?"], [say("There are 777 sales.")] * 2)
    answer = await ask("report: sales")
    assert "It is 777." in json.dumps(model.requests[-2]) and answer.unverified == ("777",)
    assert "It is" not in answer.text and answer.titles == ("How many sales?",)


async def test_a_crash_repeats_only_the_parts_that_had_not_ended(env, model):
    async def other_part_is_saved():
        saved = await ask.agent.graph.checkpointer.aget_tuple(
            {"configurable": {"thread_id": storage_id("t")}}
        )
        return any(channel == "messages" for _, channel, _ in saved.pending_writes)

    async def crash(step):
        if step.tool and step.input == SQL["How many sales?"]:
            await until(other_part_is_saved)
            raise ConnectionError

    model.respond = reporter(list(SQL)[:2], [say("Fine.")])
    async with asking(env) as ask:
        with pytest.raises(ConnectionError):
            await ask("报告：销售", id="q", context=TurnContext(crash))
        answer = await ask("报告：销售", id="q")
    assert answer.titles == tuple(SQL)[:2] and len(answer.results) == 2
    assert sum("only plan" in question_of(each) for each in model.requests) == 1
    assert sum(question_of(each) == "Sales by region?" for each in model.requests) == 2


async def test_a_report_with_nothing_to_show_says_so(ask, model):
    assert "topic" in (await ask("report:")).error and not model.requests
    model.respond = reporter(["Refunds?"], [])
    answer = await ask("report: refunds")
    assert "every part failed" in answer.error and "Refunds?" in answer.text

    model.respond = reporter(["How many sales?"], [Failure(401)])
    answer = await ask("report: sales")
    assert "no summary" in answer.error and len(answer.results) == 1


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n["A?", "B?", "A?"]\n```',
        '{"questions": [{"question": "A?"}, {"question": "B?"}]}',
        "Sure:\n\n1. **A?**\n2) B?\n\nShall I go on?",
        "（1）A?\n2、B?",
        "Questions:\nA?\n```sql\nSELECT a FROM b\n```\nB?",
    ],
)
def test_a_plan_is_read_as_models_write_it(reply):
    assert parts_in(reply) == ["A?", "B?"]
