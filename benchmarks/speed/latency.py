"""How long people wait. Each measure takes the servers, and a function that scales a count."""

import asyncio
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.rig import stopwatch
from benchmarks.speed.bots_under_test import Figure, baseline, docmind, docmind_as_in_compose


async def latency(servers, sized):
    async with (
        baseline(servers) as plain,
        docmind(servers) as embedded,
        docmind_as_in_compose(servers) as compose,
    ):
        seconds = {bot: [] for bot in (plain, embedded, compose)}
        for _ in range(sized(100)):
            for bot, times in seconds.items():  # by turns, so that all meet the same noise
                times.append((await bot.ask()).seconds)
                await bot.settle()
    theirs = median(seconds[plain]) * 1000
    for name, bot in {
        "Event to posted answer": embedded,
        "The same, as in Compose": compose,
    }.items():
        ours = median(seconds[bot]) * 1000
        measured = f"{ours:.0f} ms; baseline {theirs:.0f} ms; {ours / theirs:.2f} times"
        yield Figure(name, measured, "At most 2 times", ours <= 2 * theirs)


async def crowd(servers, sized):
    async def answered(bot):
        servers.model.delay, elapsed = 1, stopwatch()
        asking = asyncio.create_task(bot.ask_together(questions))
        while len(bot.envelopes) < 2 * questions:  # a mention is two events
            await asyncio.sleep(0.01)
        await bot.acknowledged()
        acknowledged, seconds = elapsed(), await asking
        servers.model.delay = 0
        return seconds, acknowledged

    questions = sized(300)
    async with baseline(servers) as bot:
        theirs, _ = await answered(bot)
    async with docmind(servers) as bot:
        ours, acknowledged = await answered(bot)
    yield Figure(
        f"{questions} questions at once, with a 1 s model",
        f"{ours:.1f} s; baseline {theirs:.1f} s; {ours / theirs:.2f} times",
        "At most 1.25 times",
        ours <= 1.25 * theirs,
    )
    yield Figure(
        "All of those stored and acknowledged",
        f"{acknowledged:.1f} s",
        "Within Slack's 3 s",
        acknowledged < 3,
    )


async def workers(servers, sized):
    questions = sized(300)
    async with docmind(servers, ("gateway", "worker", "worker")) as bot:
        await bot.ask_together(sized(60))  # so that both are warm
        two = await bot.ask_together(questions)
        await bot.settle()
        second = bot.processes.pop()
        second.terminate()
        await second.wait()
        one = await bot.ask_together(questions)
    yield Figure(
        "Two workers against one",
        f"{questions / two:.0f} questions a second against {questions / one:.0f}; "
        f"{one / two:.2f} times",
        "None",
    )


async def help_page(servers, sized):
    def once():
        elapsed = stopwatch()
        command = Path(sys.executable).with_name("docmind")
        subprocess.run([command, "--help"], check=True, capture_output=True)
        return elapsed()

    seconds = median(once() for _ in range(sized(10)))
    yield Figure("`docmind --help`", f"{seconds:.2f} s", "Under 0.3 s", seconds < 0.3)
