"""Accuracy on public questions with the demo's local model: DocMind, or a plain baseline.

    python -m benchmarks.accuracy product --data FOLDER --results FOLDER

The data folder holds databases/*.sql, glossaries.json and the three files of questions. A second
run with the same results folder resumes the first, so give changed code a new folder.
"""

import argparse
import asyncio
import json
import random
import tempfile
from contextlib import AsyncExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from benchmarks.accuracy.plain_agent import open_baseline, plain_model
from benchmarks.accuracy.relay import relay_to
from config.file import ConfigFile
from config.settings import Settings
from docmind.cli.demo import with_local
from docmind.cli.runner import report, run
from docmind.embedded.local_model import local_model
from docmind.embedded.models import SMOLLM
from docmind.embedded.postgres import POSTGRES, Postgres
from docmind.embedded.programs import install
from docmind.evaluation.cases import Case, read_cases
from docmind.evaluation.journal import Journal
from docmind.evaluation.report import print_table, summary
from docmind.evaluation.run import EvalRun
from docmind.evaluation.subject import behaviour, open_product
from docmind.storage.redis_store import open_store

SEED = 1
FILES = {"single": "questions.jsonl", "en": "followups_en.jsonl", "zh": "followups_zh.jsonl"}
SIZES = {"single": 10, "en": 10, "zh": 2}  # single questions are drawn for each database


def sample(data: Path, part: str, rest: bool) -> list[Case]:
    """The fixed sample; with `rest`, every other case. Each database's come in a seeded order."""
    pools: dict[str | None, list[Case]] = {}
    for case in sorted(read_cases(data / FILES[part]), key=lambda case: case.id):
        pools.setdefault(case.db if part == "single" else None, []).append(case)
    chosen = []
    for name, pool in pools.items():
        random.Random(f"{SEED} {part} {name}").shuffle(pool)
        chosen += pool[SIZES[part] :] if rest else pool[: SIZES[part]]
    return sorted(chosen, key=lambda case: case.db or "")


def glossary(text: str) -> dict[str, str]:
    """A published glossary's lines, under the term that each defines or else its first words."""
    entries: dict[str, str] = {}
    for line in filter(None, (line.strip("- ") for line in text.splitlines())):
        term, defines, meaning = line.partition(" = ")
        if not defines:
            term, meaning = " ".join(line.split()[:6]), line
        entries[term] = f"{entries[term]}; {meaning}" if term in entries else meaning
    return entries


def selected(options: argparse.Namespace, part: str) -> dict[str, list[Case]]:
    cases = [
        case
        for case in sample(options.data, part, options.rest)
        if case.db in (options.db or [case.db]) and case.id in (options.id or [case.id])
    ]
    groups = groupby(cases, lambda case: case.db or "")
    return {name: list(group)[: options.per_db] for name, group in groups}


async def main(options: argparse.Namespace) -> int:
    parts = {part: selected(options, part) for part in options.part or FILES}
    glossaries = json.loads((options.data / "glossaries.json").read_text("utf-8"))
    name = options.system + ("-rest" if options.rest else "")
    journal = Journal(options.results / f"{name}.jsonl")
    figures: dict[str, Any] = {}
    async with AsyncExitStack() as stack:
        settings = Settings(file=ConfigFile(timezone="UTC"))
        programs = await install(POSTGRES, settings.docmind_home, report)
        server = await stack.enter_async_context(Postgres(programs))
        local = await stack.enter_async_context(local_model(settings.docmind_home, report))
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = with_local(settings, local).model_copy(update={"docmind_home": home})
        if options.system == "product":
            store = await stack.enter_async_context(open_store(settings, report))
        else:
            settings = settings.model_copy(update={"llm_model": await plain_model(local)})
        relay = await stack.enter_async_context(relay_to(local, options.replies))

        for part, databases in parts.items():
            progress = EvalRun(journal, sum(map(len, databases.values())), report)
            # DocMind's template for SmolLM2 does not show it earlier wording, so none is missed.
            unseen = options.system == "product" and local.name == SMOLLM.name
            skip = options.skip_wording and (part == "single" or unseen)
            for db, cases in databases.items():
                script = (options.data / "databases" / f"{db}.sql").read_text("utf-8")
                await asyncio.to_thread(server.execute, f'CREATE DATABASE "{db}"')
                await asyncio.to_thread(server.execute, f"{script};\nANALYZE", db)
                file: dict[str, Any] = {"timezone": "UTC"}
                if options.system == "product" and glossaries.get(db):
                    file["glossary"] = glossary(glossaries[db])
                its = settings.model_copy(
                    update={
                        "database_url": SecretStr(server.url(db)),
                        "llm_base_url": f"{relay}/{'skip' if skip else 'word'}",
                        "llm_timeout_seconds": 3600,  # a busy machine is no reason to lose a case
                        "file": ConfigFile.model_validate(file),
                    }
                )
                product = options.system == "product"
                setup = f"{behaviour(its) if product else local.name} {skip} {script}"
                async with open_product(its, store) if product else open_baseline(its) as subject:
                    for case in cases:
                        await progress.evaluate(case, subject, setup)
            figures[part] = summary(progress.results)
            print(f"\n{name}, {local.name}, {FILES[part]}")
            print_table(figures[part])
            written = {"model": local.name, "skip_wording": options.skip_wording, **figures}
            (options.results / f"{name}.json").write_text(json.dumps(written, indent=1))
    return 3 if any(each["broken"] or each["unfinished"] for each in figures.values()) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("system", choices=["product", "baseline"])
    add("--data", type=Path, required=True)
    add("--results", type=Path, required=True)
    add("--replies", type=Path, help="a folder of the model's replies, to reuse across runs")
    add("--rest", action="store_true", help="draw from the cases outside the fixed sample")
    add("--part", action="append", choices=list(FILES), help="only this part; may be repeated")
    add("--db", action="append", help="only this database; may be repeated")
    add("--id", action="append", help="only this case; may be repeated")
    add("--per-db", type=int, metavar="N", help="only the first N cases of each database")
    add("--skip-wording", action="store_true", help="end a turn at its result where possible")
    run(main(parser.parse_args()))
