"""How long people wait. Each measure takes the servers, and a function that scales a count."""

import asyncio
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.rig import stopwatch
from benchmarks.speed.bots_under_test import Figure, baseline, docmind, docmind_as_in_compose

RUNS = 5


def _against_baseline(name, ours, theirs, unit, most):
    """`ours` and `theirs` have a time for each run. The ratio is taken within each run."""
    ratios = sorted(mine / plain for mine, plain in zip(ours, theirs, strict=True))
    measured = (
        f"{median(ratios):.2f} times ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
        f"{unit.format(median(ours))} against {unit.format(median(theirs))}"
    )
    target = "No slower" if most == 1 else f"At most {most} times"
    return Figure(name, measured, target, median(ratios) <= most)


async def latency(servers, sized):
    async with (
        baseline(servers) as plain,
        docmind(servers) as embedded,
        docmind_as_in_compose(servers) as compose,
    ):
        runs = {bot: [] for bot in (plain, embedded, compose)}
        for _ in range(sized(RUNS)):
            seconds = {bot: [] for bot in runs}
            for _ in range(sized(20)):
                for bot, times in seconds.items():  # by turns, so that all meet the same noise
                    times.append((await bot.ask()).seconds)
                    await bot.settle()
            for bot, times in seconds.items():
                runs[bot].append(median(times) * 1000)
    for name, bot, most in [
        ("Event to answer, with an instant model", embedded, 1.25),
        ("The same, on Compose's Redis", compose, 1.5),
    ]:
        yield _against_baseline(name, runs[bot], runs[plain], "{:.0f} ms", most)


async def crowd(servers, sized):
    async def answered(start):
        async with start(servers) as bot:
            servers.model.delay, elapsed = 1, stopwatch()
            asking = asyncio.create_task(bot.ask_together(questions))
            while len(bot.envelopes) < 2 * questions:  # a mention is two events
                await asyncio.sleep(0.01)
            await bot.acknowledged()
            acknowledged, seconds = elapsed(), await asking
        servers.model.delay = 0
        servers.model.requests.clear()
        return seconds, acknowledged

    questions, runs = sized(300), {baseline: [], docmind: []}
    for number in range(sized(RUNS)):
        for start in reversed(runs) if number % 2 else runs:
            runs[start].append(await answered(start))
    (theirs, _), (ours, acknowledged) = (zip(*each, strict=True) for each in runs.values())
    name = f"{questions} questions in {questions} channels, with a 1 s model"
    yield _against_baseline(name, ours, theirs, "{:.1f} s", 1)
    slowest, name = max(acknowledged), "All of those stored and acknowledged, in the slowest run"
    yield Figure(name, f"{slowest:.1f} s", "Within Slack's 3 s", slowest < 3)


async def follow_up(servers, sized):
    async def pair():
        thread, seconds = (await bot.ask()).thread, []
        for text in ("And again?", "On the thread: FROM r1 ORDER BY total"):
            await asyncio.sleep(0.3)  # for the work that follows an answer, in DuckDB's process too
            seconds.append((await bot.ask(text, thread)).seconds)
        return (seconds[1] - seconds[0]) * 1000

    async with docmind(servers) as bot:
        await pair()  # this starts DuckDB's process
        more = median([median([await pair() for _ in range(sized(5))]) for _ in range(sized(RUNS))])
    name = "A follow-up on earlier rows, against a query of the database"
    yield Figure(name, f"{more:+.0f} ms", "At most 50 ms more", more <= 50)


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
        "Questions a second: one worker, then two",
        f"{questions / one:.0f} | {questions / two:.0f}",
    )


async def help_page(servers, sized):
    def once():
        elapsed = stopwatch()
        command = Path(sys.executable).with_name("docmind")
        subprocess.run([command, "--help"], check=True, capture_output=True)
        return elapsed()

    seconds = median(once() for _ in range(sized(10)))
    yield Figure("`docmind --help`", f"{seconds:.2f} s", "Under 0.3 s", seconds < 0.3)
