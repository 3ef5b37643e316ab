"""The figures of docs/performance.md: python -m benchmarks.speed [SECTION or MEASURE ...]

Without a name it runs the section `speed`.
"""

import argparse
import asyncio
import sys

from benchmarks.rig import machine, rig, stopwatch
from benchmarks.speed import cost, growth, latency
from benchmarks.speed.bots_under_test import respond
from benchmarks.speed.page import write_figure, write_run

SECTIONS = {
    "speed": {
        "latency": latency.latency,
        "crowd": latency.crowd,
        "follow-up": latency.follow_up,
        "help": latency.help_page,
        "instructions": cost.instructions,
        "sizing": cost.sizing,
    },
    "scale": {
        "threads": growth.threads,
        "turns": growth.turns,
        "tables": growth.tables,
        "rows": growth.rows,
        "workers": latency.workers,
    },
    "caching": {"prompts": cost.prompts, "conversations": cost.conversations},
    "memory": {"memory": growth.memory},
}
MEASURES = {name: each for section in SECTIONS.values() for name, each in section.items()}


async def main(options):
    missed = False
    async with rig(fsync="everysec") as servers:
        for asked in options.names or ["speed"]:
            elapsed, before = stopwatch(), machine()
            for name in SECTIONS.get(asked, [asked]):
                servers.model.respond, servers.model.delay = respond, 0
                servers.model.requests.clear()
                async for figure in MEASURES[name](
                    servers, lambda n: max(2, round(n * options.size))
                ):
                    print(figure, flush=True)
                    missed |= figure.met is False
                    if options.write:
                        write_figure(figure)
            print(f"{asked}: {elapsed():.0f} s, on {before} at the start\n")
            if options.write and asked in SECTIONS:
                write_run(f"speed {asked}", elapsed(), before)
    return missed


if __name__ == "__main__":
    known = list(SECTIONS | MEASURES)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--size", type=float, default=1, help="0.1 runs a tenth of each measure")
    how.add_argument("--write", action="store_true", help="put the figures into the page")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no such section or measure: {', '.join(unknown)}")
    sys.exit(asyncio.run(main(options)))
