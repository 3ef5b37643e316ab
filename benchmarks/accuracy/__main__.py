"""Accuracy on public questions of DocMind, or of a plain baseline.

    python -m benchmarks.accuracy product --data FOLDER --results FOLDER

It asks the demo's local model, or with --url and --model another, ten conversations at a time.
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

from benchmarks.accuracy.harness import AT_ONCE, MODEL_SECONDS, Work, evaluate, load, model_settings
from benchmarks.accuracy.plain_agent import open_baseline, plain_model
from benchmarks.accuracy.relay import relay_to
from config.file import ConfigFile
from config.settings import Settings
from docmind.cli.demo import with_local
from docmind.cli.runner import report, run
from docmind.embedded.model.catalog import SMOLLM
from docmind.embedded.model.local_model import local_model
from docmind.embedded.postgres import POSTGRES, Postgres
from docmind.embedded.programs import install
from docmind.evaluation.cases import Case, read_cases
from docmind.evaluation.journal import Journal
from docmind.evaluation.report import print_table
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
    product = options.system == "product"
    journal = Journal(options.results / f"{name}.jsonl")
    figures: dict[str, Any] = {}
    async with AsyncExitStack() as stack:
        settings = model_settings(options.url, options.model) if options.url else Settings()
        model, relay = options.model, None
        programs = await install(POSTGRES, settings.docmind_home, report)
        server = await stack.enter_async_context(Postgres(programs))
        if not options.url:
            local = await stack.enter_async_context(local_model(settings.docmind_home, report))
            model, settings = local.name, with_local(settings, local)
            if not product:
                settings = settings.model_copy(update={"llm_model": await plain_model(local)})
            relay = await stack.enter_async_context(relay_to(local, options.replies))
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = settings.model_copy(update={"docmind_home": home})
        if product:
            store = await stack.enter_async_context(open_store(settings, report))

        async def prepare(part: str, db: str) -> list[Work]:
            # DocMind's template for SmolLM2 does not show it earlier wording, so none is missed.
            skip = options.skip_wording and (part == "single" or (product and model == SMOLLM.name))
            script = (options.data / "databases" / f"{db}.sql").read_text("utf-8")
            file: dict[str, Any] = {"timezone": "UTC"}
            if product and glossaries.get(db):
                file["glossary"] = glossary(glossaries[db])
            its = settings.model_copy(
                update={
                    "database_url": await load(server, db, script),
                    "llm_base_url": options.url or f"{relay}/{'skip' if skip else 'word'}",
                    "llm_timeout_seconds": MODEL_SECONDS,
                    "file": ConfigFile.model_validate(file),
                }
            )
            setup = f"{behaviour(its) if product else model} {options.url or skip} {script}"
            opened = open_product(its, store) if product else open_baseline(its)
            subject = await stack.enter_async_context(opened)
            return [(case, subject, setup) for case in parts[part][db]]

        async def measure(part: str) -> None:
            figures[part] = await evaluate(work[part], journal, slots)
            print(f"\n{name}, {model}, {FILES[part]}")
            print_table(figures[part])
            written = {"model": model, "skip_wording": options.skip_wording, **figures}
            (options.results / f"{name}.json").write_text(json.dumps(written, indent=1))

        work: dict[str, list[Work]] = {}
        for part, databases in parts.items():
            work[part] = [each for db in databases for each in await prepare(part, db)]
        slots = asyncio.Semaphore(AT_ONCE if options.url else 1)
        async with asyncio.TaskGroup() as group:
            for part in parts:
                group.create_task(measure(part))
    return 3 if any(each["broken"] or each["unfinished"] for each in figures.values()) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("system", choices=["product", "baseline"])
    add("--data", type=Path, required=True)
    add("--results", type=Path, required=True)
    add("--url", help="a chat-completions API; any key goes in LLM_API_KEY")
    add("--model", help="the model's name at that URL")
    add("--replies", type=Path, help="a folder of the model's replies, to reuse across runs")
    add("--rest", action="store_true", help="draw from the cases outside the fixed sample")
    add("--part", action="append", choices=list(FILES), help="only this part; may be repeated")
    add("--db", action="append", help="only this database; may be repeated")
    add("--id", action="append", help="only this case; may be repeated")
    add("--per-db", type=int, metavar="N", help="only the first N cases of each database")
    add("--skip-wording", action="store_true", help="end a turn at its result where possible")
    given = parser.parse_args()
    if bool(given.url) != bool(given.model):
        parser.error("--url and --model go together")
    if given.url and (given.replies or given.skip_wording):
        parser.error("--replies and --skip-wording are for the local model; leave them out")
    run(main(given))
