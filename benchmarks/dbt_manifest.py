"""How long a large dbt manifest takes to apply, and how long it holds up the event loop.

python -m benchmarks.dbt_manifest [MODELS]
"""

import asyncio
import gc
import json
import sys
import tempfile
import time
from pathlib import Path

from config.access import Rights
from docmind import sample
from tests.support.servers import private_postgres
from tests.support.service import configured, settings_from
from tools.sql.engines import Engines

COLUMNS = [f"column_{n}" for n in range(20)]


def manifest(models: int) -> str:
    """Copies of the sample's orders model and of its tests, as dbt wrote them."""
    content = json.loads((Path(sample.__file__).parent / "dbt/manifest.json").read_bytes())
    orders = "model.coffee_shop.orders"
    nodes = content["nodes"]
    column = nodes[orders]["columns"]["status"]
    nodes[orders]["columns"] |= {name: column | {"name": name} for name in COLUMNS}
    own = {key: n for key, n in nodes.items() if orders in (key, n.get("attached_node"))}
    for index in range(models):
        nodes |= json.loads(json.dumps(own).replace("orders", f"orders_{index}"))
    return json.dumps(content)


async def main(models: int) -> None:
    gc.set_threshold(50_000)  # as the command does
    columns = ", ".join(f"{name} int" for name in ["status", "customer_id", *COLUMNS])
    tables = "".join(f"CREATE TABLE orders_{index} ({columns});" for index in range(models))
    with tempfile.TemporaryDirectory() as folder:
        async with private_postgres() as postgres:
            path, text = Path(folder, "manifest.json"), manifest(models)
            path.write_text(text)
            env = {"DATABASE_URL": postgres.create_database(tables), "DOCMIND_HOME": f"{folder}/h"}
            engines = Engines(settings_from(configured(env, 'dbt_manifest = "manifest.json"')))
            source = engines.sources(Rights()).database("main").source
            await source.schema()
            path.write_text(text.replace("whatever became of it", "edited"))

            async def applied() -> None:
                while "edited" not in (await source.schema()).tables[0].comment:
                    await asyncio.sleep(0.05)

            task, started, longest = asyncio.create_task(applied()), time.monotonic(), 0.0
            while not task.done():
                before = time.monotonic()
                await asyncio.sleep(0.001)
                longest = max(longest, time.monotonic() - before)
            await task
            print(
                f"{models:,} models, {len(text) / 1e6:.0f} MB: applied after "
                f"{time.monotonic() - started:.1f} s; the longest pause was {longest * 1000:.0f} ms"
            )
            await engines.close()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
