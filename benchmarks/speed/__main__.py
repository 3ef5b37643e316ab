"""The figures of docs/performance.md: python -m benchmarks.speed [MEASURE ...]

Without a name it runs every measure but `memory`, which alone takes longer than all the others.
"""

import argparse
import asyncio
import sys
from pathlib import Path

from benchmarks.rig import machine, rig, stopwatch
from benchmarks.speed import cost, growth, latency
from benchmarks.speed.bots_under_test import respond

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
MEASURES = {
    "latency": latency.latency,
    "crowd": latency.crowd,
    "workers": latency.workers,
    "help": latency.help_page,
    "prompts": cost.prompts,
    "conversations": cost.conversations,
    "sizing": cost.sizing,
    "threads": growth.threads,
    "turns": growth.turns,
    "tables": growth.tables,
    "rows": growth.rows,
    "memory": growth.memory,
}


def write(figure):
    lines = PAGE.read_text("utf-8").splitlines()
    [at] = (n for n, line in enumerate(lines) if line.startswith(f"| {figure.name} |"))
    lines[at] = str(figure)
    PAGE.write_text("\n".join([*lines, ""]), "utf-8")


async def main(options):
    elapsed, missed = stopwatch(), False
    async with rig(fsync="everysec") as servers:
        for name in options.measures or [each for each in MEASURES if each != "memory"]:
            servers.model.respond, servers.model.delay = respond, 0
            servers.model.requests.clear()
            async for figure in MEASURES[name](servers, lambda n: max(2, round(n * options.size))):
                print(figure, flush=True)
                missed |= figure.met is False
                if options.write:
                    write(figure)
    print(f"\n{elapsed():.0f} s on {machine()}")
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=", ".join(MEASURES))
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--size", type=float, default=1, help="0.1 runs a tenth of each measure")
    how.add_argument("--write", action="store_true", help="put the figures into the page")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    sys.exit(asyncio.run(main(options)))
