"""The page's figures agree with the audit log, however its records arrive."""

import random
import time
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from docmind.audit.log import AuditLog
from docmind.audit.summary import UsageSummary
from docmind.web import usage
from docmind.web.activity import ActivityIndex
from docmind.web.oversight import Oversight
from graph.answer import Answer, Step
from graph.question import Decision, Question
from tests.support.service import settings_from

ZONE = ZoneInfo("America/Santiago")  # whose clocks change at midnight
SETTINGS = settings_from({"LLM_BASE_URL": "http://a", "LLM_MODEL": "m", "LLM_PRICES": "1,2"})


async def test_the_page_counts_what_the_terminal_does(redis):
    chance, audit = random.Random(3), AuditLog(redis, SETTINGS)
    index = ActivityIndex(audit)
    assert (await index.table()).empty
    for batch in range(4):
        for number in range(40):  # most are older than some that the index has already
            at = time.time() - chance.choice([0, 90, 300]) * 86400 * chance.random()
            question = Question(
                id=f"{batch}.{number}",
                thread_id="t",
                asker=f"slack:U{chance.randrange(5)}",
                place="p",
                text=chance.choice(["Sales?", '销售\n"[(', ""]),
                decision=chance.choice([None, None, Decision(pause="p", yes=True)]),
            )
            step = Step(node="agent", state="", tokens_in=number, model=chance.choice(["m", None]))
            await AuditLog(redis, SETTINGS, lambda at=at: at).record(
                question,
                Answer(text=""),
                profile="",
                outcome=chance.choice(["answered", "unanswerable", "error", "command"]),
                seconds=1,
                steps=[step],
            )
        await audit.rate(f"0.{batch}", "slack:U1", "down")
        await audit.rate("0.0", "slack:U1", "up" if batch % 2 else "down")

        table, summary = await index.table(), UsageSummary(ZONE)
        records = [each async for each in audit.read()]
        for each in records:
            summary.add(each)
        ours, theirs = usage.totals(table), summary.total()
        assert sorted(table.index) == sorted(each.id for each in records)
        assert (ours.questions, ours.tokens, ours.unpriced, table["down"].sum()) == tuple(
            theirs[name] for name in ("questions", "tokens_in", "unpriced", "down")
        )
        assert ours.cost == pytest.approx(theirs["cost"])

    by_user = {name: sums["questions"] for name, sums in summary.by("user").items()}
    assert usage.by_person(table)["questions"].to_dict() == by_user
    since = time.time() - 90 * 86400
    moments = (datetime.fromtimestamp(each, ZONE) for each in (since, time.time()))
    chart = usage.Trend(table[table["at"] >= since], *moments, "en").tokens("")
    for day, tokens in list(zip(chart.categories, chart.series[0].values, strict=True))[1:]:
        assert tokens == summary.by("day").get(day, {"tokens_in": 0})["tokens_in"]
    found = usage.search(table, "[( SELLER", {"slack:U2": "The seller"})
    assert set(found["user"]) == {"slack:U2"} and set(found["question"]) == {'销售\n"[('}


async def test_what_the_model_wrote_is_neither_listed_nor_found_without_the_rights(redis):
    audit, ids = AuditLog(redis, SETTINGS), ["slack:1", "schedule:ab:1", "choice:ab", "decision:ab"]
    for id in ids:
        question = Question(id=id, thread_id="t", asker="slack:U1", place="p", text="Ann's pay")
        await audit.record(
            question, Answer(text=""), profile="hr", outcome="answered", seconds=1, steps=[]
        )
    services = SimpleNamespace(responder=SimpleNamespace(agents={}))
    admin = SimpleNamespace(is_admin=True, person=SimpleNamespace(id="slack:U2"))
    oversight = Oversight(SimpleNamespace(audit=audit, services=services), admin)
    assert [each.id for each in await oversight.records(ids) if each.entry.question] == ["slack:1"]
    table = await ActivityIndex(audit).table()
    assert list(usage.search(table, "ann", {}, typed_only=True).index) == ["slack:1"]
    assert len(usage.search(table, "ann", {})) == 4
    assert usage.search(table, "nobody ann", {}, typed_only=True).empty
