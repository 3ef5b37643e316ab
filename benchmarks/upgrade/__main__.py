"""Upgrades a real installation of the first release: python -m benchmarks.upgrade

It needs git and uv. The release is installed in a temporary folder, or in --keep FOLDER.
"""

import argparse
import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.upgrade import stored, surface
from benchmarks.upgrade.in_discord import in_discord
from benchmarks.upgrade.own_platform import own_platform
from benchmarks.upgrade.release import install
from benchmarks.upgrade.side_by_side import old_gateway, old_worker, rollback, rolling_upgrade
from benchmarks.upgrade.world import NEW, open_world

FIRST_RELEASE = "3bd6f16"


async def stored_data(world):
    kept = await stored.store(world)
    before = await surface.stored_output(world, world.old)
    after = await surface.stored_output(world, NEW)
    changed = {
        key: (each, after.get(key)) for key, each in before.items() if after.get(key) != each
    }
    world.check(
        f"audit, export-cases and search print {len(before)} old values", not changed, changed
    )
    doctor = await world.run(NEW, "doctor")
    world.check("the new doctor accepts the set-up", doctor.code == 0, doctor.out)
    ran = await world.run(world.old, "audit")
    world.check("until now, the old version still starts", ran.code == 0, ran.err)
    await stored.use(world, kept)


async def public_names(world):
    world.script.go_on.set()
    before = await surface.names(world, world.old)
    lost = before - await surface.names(world, NEW)
    world.check(f"{len(before)} flags, JSON keys and metrics are still there", not lost, lost)


PARTS = {
    each.__name__: each
    for each in (
        stored_data,
        in_discord,
        public_names,
        own_platform,
        rolling_upgrade,
        old_gateway,
        old_worker,
        rollback,
    )
}


async def main(release, parts, kinds):
    old, checks = install(FIRST_RELEASE, release), []
    for kind in kinds:
        for name in parts:
            print(f"{name}, on Redis with {kind}", flush=True)
            async with open_world(release, old, modules=kind == "modules") as world:
                await PARTS[name](world)
            checks += world.checks
    print(f"{sum(checks)} of {len(checks)} checks passed")
    return not all(checks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument(
        "--redis", choices=("core", "modules"), nargs="+", default=["core", "modules"]
    )
    given = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (given.keep or Path(temporary)).resolve()
        sys.exit(asyncio.run(main(folder, given.only, given.redis)))
