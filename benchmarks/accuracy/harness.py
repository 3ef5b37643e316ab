"""What the accuracy benchmarks share: a model at a URL, a database, and cases run side by side."""

import asyncio
import os
from collections.abc import Sequence
from typing import Any

from pydantic import SecretStr

from config.settings import Settings
from docmind.cli.runner import report
from docmind.embedded.postgres import Postgres
from docmind.evaluation.cases import Case
from docmind.evaluation.journal import Journal
from docmind.evaluation.report import summary
from docmind.evaluation.run import EvalRun
from docmind.evaluation.subject import Subject

AT_ONCE = 10  # conversations, with a model at a URL
MODEL_SECONDS = 3600  # a slow model or a busy machine is no reason to lose a case

Work = tuple[Case, Subject, str]  # the arguments of EvalRun.evaluate


def model_settings(url: str, model: str) -> Settings:
    """DocMind's defaults, with this model. Of the variables, only LLM_API_KEY is read."""
    return Settings.model_validate(
        {
            "llm_base_url": url,
            "llm_model": model,
            "llm_api_key": os.environ.get("LLM_API_KEY") or None,
            "llm_timeout_seconds": MODEL_SECONDS,
        }
    )


async def load(server: Postgres, name: str, script: str) -> SecretStr:
    """Creates a database from a script, and returns its URL."""
    await asyncio.to_thread(server.execute, f'CREATE DATABASE "{name}"')
    await asyncio.to_thread(server.execute, f"{script};\nANALYZE", name)
    return SecretStr(server.url(name))


async def evaluate(
    work: Sequence[Work], journal: Journal, slots: asyncio.Semaphore
) -> dict[str, Any]:
    """Starts each conversation, in order, when a slot is free. Returns the run's figures."""
    progress = EvalRun(journal, len(work), report)

    async def converse(each: Work) -> None:
        async with slots:
            await progress.evaluate(*each)

    async with asyncio.TaskGroup() as group:
        for each in work:
            group.create_task(converse(each))
    return summary(sorted(progress.results, key=lambda result: result.id))
