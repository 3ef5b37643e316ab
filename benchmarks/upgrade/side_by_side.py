"""Both versions on one Redis: nothing may be lost, doubled or answered from a misread record."""

import asyncio
import shutil
import signal

from benchmarks.upgrade.world import NEW
from tests.support.service import until
from tests.support.slack_rules import shown

_REFUSAL = "written by a newer DocMind"


async def rolling_upgrade(world):
    """The order that the manual gives: first the gateway, then the workers."""
    slack = world.slack
    world.script.go_on.set()
    async with world.serving(world.old, "worker") as old_worker:
        async with world.serving(world.old, "gateway"):
            answer = await world.ask("The best sales")
        async with world.serving(NEW, "gateway"):
            thread = answer["thread_ts"]
            await slack.mention("Now tenfold", thread=thread)
            await until(lambda: _REFUSAL in old_worker.log())
            await asyncio.sleep(10)  # long enough to give the question up, if it counted as a crash
            left = len(slack.answers("C1", thread)) == 1
            world.check("an old worker leaves a new gateway's question, and says why", left)
            world.expect(
                "the new gateway serves old buttons", await world.press(answer, "sql"), "SELECT"
            )
            async with world.serving(NEW, "worker"):
                _, second = await world.answers(thread, 2)
                world.expect("a new worker then answers it", shown(second), "18,000.00")
                threads = [await slack.mention(f"Number {n}") for n in range(20)]
                for each in threads:
                    await world.answers(each)
                await world.idle()
                counts = {len(slack.answers("C1", each)) for each in threads}
                world.check("with both workers up, 20 questions get one answer each", counts == {1})
    ran = await world.run(world.old, "serve")
    world.check("the old version refuses to start", ran.code == 2 and _REFUSAL in ran.err, ran)


async def old_gateway(world):
    """The wrong order: a new worker behind an old gateway."""
    slack = world.slack
    world.script.go_on.set()
    async with world.serving(world.old, "gateway") as gateway, world.serving(NEW, "worker"):
        answer = await world.ask("The best sales")
        world.expect("a new worker answers an old gateway's question", shown(answer), "1,800.00")
        await slack.press(answer, "sql")
        await until(lambda: "NewerFormatError" in gateway.log())
        world.check(
            "the old gateway does not read the new answer", "SELECT" not in str(slack.ephemerals)
        )


async def old_worker(world):
    """An old worker takes an old gateway's question in a thread that a new worker has stored."""
    slack = world.slack
    world.script.go_on.set()
    async with world.serving(world.old, "gateway"):
        async with world.serving(world.old, "worker") as worker:
            worker.send_signal(signal.SIGSTOP)
            async with world.serving(NEW, "worker"):
                thread = (await world.ask("The best sales"))["thread_ts"]
                await world.idle()
            worker.send_signal(signal.SIGCONT)
            await slack.mention("Now tenfold", thread=thread)
            await until(lambda: _REFUSAL in worker.log() or "WRONGTYPE" in worker.log())
            await asyncio.sleep(10)  # long enough to give the question up, if it counted as a bug
            left = len(slack.answers("C1", thread)) == 1
            world.check("an old worker leaves a new worker's thread alone", left)
        async with world.serving(NEW, "worker"):
            _, second = await world.answers(thread, 2)
            world.expect("a new worker answers there once it is gone", shown(second), "18,000.00")


async def rollback(world):
    """The manual's steps, on the embedded Redis. Only Redis is restored, and not the index."""
    world.script.go_on.set()
    settings, data = world.folder / ".env", world.folder / "redis"
    settings.write_text(settings.read_text().replace("REDIS_URL=", "#"))

    async def ask(python, question):
        ran = await world.run(python, "ask", question, "--thread", "mine", "--json")
        return ran.out + ran.err

    await world.run(world.old, "index", "docs")
    await ask(world.old, "The best sales")
    backup = shutil.copytree(data, world.folder / "backup")
    world.expect("an embedded Redis is upgraded", await ask(NEW, "Now tenfold"), "18000.00")
    await world.run(NEW, "index", "docs")
    world.expect("the old version then refuses it", await ask(world.old, "Hello"), _REFUSAL)
    shutil.rmtree(data)
    backup.rename(data)
    world.expect("with the backup it answers again", await ask(world.old, "Any leave?"), "25 days")
    world.expect("and remembers the thread", world.model.requests[-1], "The best sales")
