"""What scripts see: flags, JSON keys, CSV columns and metrics. Each old one must still be there."""

import json
import re
import subprocess

import aiohttp

from benchmarks.upgrade.script import BEST

_JSON_COMMANDS = [
    ("audit", "--json"),
    ("audit", "--summary", "--json"),
    ("export-cases",),
    ("search", "假期", "--json"),
]
_STORING_COMMANDS = [
    ("ask", "The best sales", "--json"),
    ("report", "topic-done", "--json"),
    ("eval", "cases.jsonl", "--json"),
]
_FLAGS = """
import typer, docmind.cli
def walk(command, path):
    for each in command.params:
        for name in each.opts: print(*path, name if name[0] == "-" else "ARGUMENT")
    for name, each in getattr(command, "commands", {}).items():
        print(*path, name); walk(each, [*path, name])
walk(typer.main.get_command(docmind.cli.app), [])
"""


def _leaves(value, path=""):
    """Each value in a JSON document, by its path."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, each in items for k, v in _leaves(each, f"{path}/{key}").items()}
    return {path: value}


async def stored_output(world, python):
    """All that the reading commands print. The new version must print the very same values."""
    found = {}
    for command in _JSON_COMMANDS:
        found |= _leaves((await world.run(python, *command)).lines, " ".join(command))
    header = (await world.run(python, "audit", "--csv")).out.splitlines()[0]
    return found | _leaves(header.split(","), "audit --csv")


async def names(world, python):
    """The names of flags, JSON keys and metrics."""
    case = {"id": "best", "turns": [{"question": "The best sales", "gold": [BEST]}]}
    (world.folder / "cases.jsonl").write_text(json.dumps(case))
    found = set(subprocess.check_output([python, "-Pc", _FLAGS], text=True).splitlines())
    for command in _STORING_COMMANDS:
        ran = await world.run(python, *command)
        assert ran.code == 0, ran.err
        found |= set(_leaves(ran.lines, command[0]))
    async with world.serving(python) as process, aiohttp.ClientSession(process.url) as http:
        await world.ask("The best sales")
        await world.idle()
        for route in ("/healthz", "/readyz"):
            reply = await http.get(route)
            found |= {
                f"{route} {reply.status} {key}" for key in re.findall(r"\w+", await reply.text())
            }
        metrics = await (await http.get("/metrics")).text()
    return found | set(re.findall(r"^docmind_\w+(?:\{.*\})?", metrics, re.MULTILINE))
