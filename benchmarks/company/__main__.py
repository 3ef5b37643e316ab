"""Accuracy on a messy company database, without or with the knowledge of its conventions.

    python -m benchmarks.company without --url URL --model NAME --results FOLDER
    python -m benchmarks.company with --url URL --model NAME --results FOLDER

A second run with the same results folder resumes the first, so give changed code a new folder.
"""

import argparse
import asyncio
import json
import tomllib
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy.harness import AT_ONCE, evaluate, load, model_settings
from config.file import ConfigFile
from docmind.cli.runner import report, run
from docmind.embedded.postgres import POSTGRES, Postgres
from docmind.embedded.programs import install
from docmind.evaluation.cases import read_cases
from docmind.evaluation.journal import Journal
from docmind.evaluation.report import print_table
from docmind.evaluation.subject import behaviour, open_product
from docmind.knowledge.transfer import import_knowledge, read_knowledge
from docmind.storage.redis_store import open_store

HERE = Path(__file__).parent


async def main(options: argparse.Namespace) -> int:
    taught = options.knowledge == "with"
    file = ConfigFile.model_validate(tomllib.loads((HERE / "docmind.toml").read_text("utf-8")))
    script = (HERE / "company.sql").read_text("utf-8")
    cases = read_cases(HERE / "questions.jsonl")
    journal = Journal(options.results / f"{options.knowledge}.jsonl")
    settings = model_settings(options.url, options.model)
    async with AsyncExitStack() as stack:
        programs = await install(POSTGRES, settings.docmind_home, report)
        server = await stack.enter_async_context(Postgres(programs))
        settings = settings.model_copy(
            update={
                "database_url": await load(server, "company", script),
                "docmind_home": Path(stack.enter_context(TemporaryDirectory())),
                "file": file if taught else ConfigFile(timezone=file.timezone),
            }
        )
        store = await stack.enter_async_context(open_store(settings, report))
        if taught:
            known = read_knowledge(HERE / "knowledge.toml", file)
            await import_knowledge(known, file, store.redis, prune=False)
        subject = await stack.enter_async_context(open_product(settings, store))
        setup = f"{behaviour(settings)} {options.url} {script}"
        work = [(case, subject, setup) for case in cases]
        figures = await evaluate(work, journal, asyncio.Semaphore(AT_ONCE))
    print(f"\n{options.model}, {options.knowledge} the knowledge")
    print_table(figures)
    written = json.dumps({"model": options.model, **figures}, indent=1)
    journal.path.with_suffix(".json").write_text(written)
    return 3 if figures["broken"] or figures["unfinished"] else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("knowledge", choices=["without", "with"])
    add("--url", required=True, help="a chat-completions API; any key goes in LLM_API_KEY")
    add("--model", required=True, help="the model's name at that URL")
    add("--results", type=Path, required=True)
    run(main(parser.parse_args()))
