"""The earlier release stores one of everything and is killed. This version must use all of it."""

import asyncio
from types import SimpleNamespace

from benchmarks.upgrade.script import BEST
from benchmarks.upgrade.world import NEW
from tests.support.service import until
from tests.support.slack_rules import shown

# Each question is stalled when the worker is killed. The values are what its answer must show.
_UNDER_WAY = {
    "The best sales (before)": ("1,800.00",),
    "The best sales (after)": ("1,800.00",),
    "Both sales and leave": ("1,800.00", "25 days"),
    "report: topic-part": ("1,800.00", "count of sales"),
    "report: topic-summary": ("1,800.00", "count of sales"),
}


async def store(world):
    slack, kept = world.slack, SimpleNamespace()
    assert (await world.run(world.old, "index", "docs")).code == 0
    assert (await world.run(world.old, "ask", "The best sales", "--thread", "mine")).code == 0
    async with world.serving(world.old):
        kept.answer = await world.ask("The two best sales")
        for action in ("verify", "down"):
            await world.press(kept.answer, action)
        await world.decide(await world.ask("Post this every Monday at 9", kept.answer), "confirm")
        kept.report = await world.ask("report: topic-done")
        await world.decide(await world.ask("Post this every Friday at 9", kept.report), "confirm")
        kept.approval = await world.ask("How many pairs?")
        kept.half = await world.ask("Run both queries")
        kept.approved = await world.ask("How many pairs, again?")
        timing = "send this on weekdays at 6:30pm New York time, only when there are rows"
        kept.proposal = await world.ask(timing, await world.ask("The count of sales"))
        files = {"plan.md": b"The codename is Bluebird.", "plan.csv": b"codename,n\nBluebird,1\n"}
        kept.files = {
            name: await world.ask("Read this", files=[slack.file(name, content)])
            for name, content in files.items()
        }
        kept.under_way = {text: await slack.mention(text) for text in _UNDER_WAY}
        await until(lambda: len(world.script.stalled) == len(_UNDER_WAY), 120)
        await slack.mention("Now tenfold", thread=kept.under_way["The best sales (after)"])
        await slack.acknowledged()
        await asyncio.sleep(2)  # for the calls beside the stalled ones to be checkpointed
        await _stall_a_scheduled_run(world)
    world.script.go_on.set()
    async with world.serving(world.old, "gateway"):
        kept.queued = await slack.mention("A question that waited")
        kept.upload = await slack.mention(
            "What is the codename?", files=[slack.file("late.md", files["plan.md"])]
        )
        await world.press(kept.approved, "run")
        await slack.acknowledged()
    return kept


async def _stall_a_scheduled_run(world):
    """The report's schedule fires and starts its thread. The next post is held up."""
    saved = await world.redis.hgetall("docmind:schedules")
    [report] = [name for name, each in saved.items() if b"topic-done" in each]
    world.slack.fail("chat.postMessage", None, lambda: world.script.stall("post"))
    await world.redis.zadd("docmind:schedules:due", {report: 1})
    await until(lambda: "post" in world.script.stalled)


async def use(world, kept):
    async with world.serving(NEW) as process:
        await _waiting_work(world, kept)
        await _buttons(world, kept)
        await _threads(world, kept)
        await _schedules(world, kept)
        await world.idle()
        errors = [line for line in process.log().splitlines() if '"level": "error"' in line]
        world.check("no error is logged", not errors, errors)
    counts = [len(world.slack.answers("C1", each)) for each in kept.under_way.values()]
    world.check("each resumed turn is answered once", counts == [1, 2, 1, 1, 1], counts)
    runs = [len(world.slack.answers("C1", each["ts"])) for each in world.slack.answers("C1")]
    world.check("so is each scheduled run, with one follow-up", sorted(runs) == [1, 1, 2], runs)
    ran = await world.run(NEW, "ask", "Now tenfold", "--thread", "mine", "--json")
    world.expect("a terminal's thread goes on", ran.out + ran.err, "18000.00")


async def _waiting_work(world, kept):
    for text, thread in kept.under_way.items():
        first, *_ = await world.answers(thread)
        world.expect(f"a killed turn ends: {text}", shown(first), *_UNDER_WAY[text])
    _, behind = await world.answers(kept.under_way["The best sales (after)"], 2)
    world.expect("the question behind it reads its rows", shown(behind), "18,000.00")
    world.expect("a queued question", await world.answers(kept.queued), "A question that waited")
    world.expect("a queued file", await world.answers(kept.upload), "Bluebird")
    [kept.run] = world.slack.answers("C1")
    posted = shown((await world.answers(kept.run["ts"]))[0])
    world.expect("a scheduled run that was killed as it posted", posted, "800.00", "count of sales")
    approved = await world.answers(kept.approved["thread_ts"], 2)
    world.expect("a queued approval", shown(approved[1]), "90,000")


async def _buttons(world, kept):
    slack, answer = world.slack, kept.answer
    world.expect("Run on a paused query", shown(await world.decide(kept.approval, "run")), "90,000")
    both = shown(await world.decide(kept.half, "run"))
    world.expect("Run on one of two parallel queries", both, "90,000", "1,800.00")
    world.expect("Show SQL", await world.press(answer, "sql"), BEST)
    world.expect("Show steps", await world.press(answer, "steps"), "query_sql_database")
    world.expect("Show SQL of a report", await world.press(kept.report, "sql"), BEST, "count(*)")
    await world.press(answer, "csv")
    [file] = await until(lambda: slack.shared_files("C1", answer["thread_ts"]))
    world.expect("CSV", file["content"].decode(), "1800.00")
    world.expect("a rating", await world.press(kept.report, "up"), "Thanks")
    reason = await world.ask("feedback: Too few", kept.half)
    world.expect("a reason is kept without the scope im:write", shown(reason), "Thanks")


async def _threads(world, kept):
    ask = world.ask
    world.expect("a follow-up on r1", shown(await ask("Now tenfold", kept.answer)), "18,000.00")
    world.expect("the model sees the old turn", world.model.requests[-1], BEST, "Table r1")
    world.expect("r1 of a report", shown(await ask("Now tenfold", kept.report)), "18,000.00")
    for name, message in kept.files.items():
        world.expect(f"a thread's {name}", await ask("The codename?", message), "Bluebird", name)
    world.expect("the index", await ask("How much leave?"), "25 days", "handbook.md")
    world.expect("the manual's own tool", await ask("What is a euro?"), "7.85", "exchange_rate")
    calls = len(world.model.requests)
    for text in ("The two best sales", "Sales by region"):
        world.expect(f"a verified query: {text}", shown(await ask(text)), "Verified")
    world.check("with no model call", len(world.model.requests) == calls)


async def _schedules(world, kept):
    saved = shown(await world.decide(kept.proposal, "confirm"))
    world.expect("Confirm on a paused schedule", saved, "weekday at 18:30", "New_York", "rows")
    listed = shown(await world.ask("schedules"))
    world.expect(
        "schedules are listed", listed, "Monday at 09:00 (Asia/Shanghai)", "weekday at 18:30"
    )
    due = await world.redis.zrange("docmind:schedules:due", 0, -1)
    await world.redis.zadd("docmind:schedules:due", dict.fromkeys(due, 1))  # their time has come
    await until(lambda: len(world.slack.answers("C1")) == 3)
    [run] = [each for each in world.slack.answers("C1") if "best sales" in shown(each)]
    world.expect("a schedule runs", shown((await world.answers(run["ts"]))[0]), "1,800.00")
    world.expect("its thread goes on", shown(await world.ask("Now tenfold", run)), "18,000.00")
