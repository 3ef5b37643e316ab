"""A platform written for the earlier release: a copy of that release's own Slack adapter."""

import importlib
import shutil
import sys
from unittest.mock import patch

from docmind.platforms import Platform
from tests.support.service import serving, until
from tests.support.slack_rules import shown


def _old_slack(release, folder):
    copy = shutil.copytree(release / "source" / "bots" / "slack", folder / "own" / "own_slack")
    for file in copy.glob("*.py"):
        file.write_text(file.read_text("utf-8").replace("bots.slack", "own_slack"), "utf-8")
    with patch.object(sys, "path", [str(copy.parent), *sys.path]):
        gateway, courier, doctor = (
            importlib.import_module(f"own_slack.{name}")
            for name in ("gateway", "courier", "doctor")
        )
    return Platform(gateway.SlackGateway, courier.SlackCourier, doctor.check)


async def own_platform(world):
    slack, platforms = world.slack, {"slack": _old_slack(world.old.parents[2], world.folder)}
    world.script.go_on.set()
    with patch("docmind.app.serve.configured", lambda settings: platforms):
        async with serving(world.env):
            answer = await world.ask("The best sales")
            world.expect("an answer with its table", shown(answer), "Here it is", "1,800.00")
            world.expect("Show SQL", await world.press(answer, "sql"), "SELECT")
            await world.press(answer, "xlsx")
            await until(lambda: slack.shared_files("C1", answer["thread_ts"]))
            await world.decide(await world.ask("schedule: 0 9 * * 1", answer), "confirm")
            [due] = await world.redis.zrange("docmind:schedules:due", 0, -1)
            await world.redis.zadd("docmind:schedules:due", {due: 1})
            [run] = await until(lambda: slack.answers("C1"))
            world.expect("a schedule", shown((await world.answers(run["ts"]))[0]), "1,800.00")
            world.expect("a follow-up", shown(await world.ask("Now tenfold", run)), "18,000.00")
            paused = await world.ask("How many pairs?")
            world.expect("an approval", shown(await world.decide(paused, "run")), "90,000")
            world.expect("options", shown(await world.ask("Sales somewhere")), "North", "South")
            world.expect("a report", shown(await world.ask("report: topic-done")), "count of sales")
            file = slack.file("plan.md", b"The codename is Bluebird.")
            world.expect("a file", await world.ask("The codename?", files=[file]), "Bluebird")
            world.expect("a chart", await world.ask("Draw a bar"), "data_visualization")
            funnel = shown(await world.ask("Draw a funnel"))
            world.expect("a newer kind of chart gives its table", funnel, "1,800.00", "no chart")
