"""`docmind eval`, which measures accuracy, and `docmind export-cases`, which drafts its cases."""

import hashlib
import math
import sys
from contextlib import AsyncExitStack, redirect_stdout
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from psycopg2.extensions import make_dsn, parse_dsn
from pydantic import SecretStr

from bots.rendering.text import json_text
from config.access import MAIN_SOURCE
from config.errors import SetupError
from config.secrets import Redactor
from config.settings import Settings
from docmind.cli.demo import demo_settings
from docmind.cli.runner import report, start
from docmind.evaluation.cases import Case, read_cases
from docmind.evaluation.export import case_line
from docmind.evaluation.journal import Journal
from docmind.evaluation.report import changes, print_table, summary
from docmind.evaluation.run import EvalRun
from docmind.evaluation.subject import behaviour, open_product
from docmind.storage.answers import AnswerStore
from docmind.storage.redis_store import open_store
from tools.results import ResultStore
from tools.sql.engines import kind_of
from tools.sql.postgres.connection.url import main_dsn

_BELOW_MINIMUM, _INCOMPLETE = 1, 3


class EvalOptions(NamedTuple):
    """The arguments and flags of `docmind eval`."""

    file: Path | None
    demo: bool
    dbs: list[str]
    each_db: bool | None
    results: Path | None
    fresh: bool
    min_accuracy: str | None
    as_json: bool
    profile: str | None


async def run_eval(options: EvalOptions) -> int:
    least = _share(options.min_accuracy)
    cases = _chosen(options)
    groups = _by_database(cases, options)
    settings = start() if options.demo else start("database", "model")
    journal = Journal(options.results or _results_path(settings, options))
    if options.fresh:
        journal.end_run()
    report(f"Each turn is recorded in {journal.path}")
    run = EvalRun(journal, len(cases), report)
    provider = settings.endpoint.base_url if settings.endpoint else "local"
    async with AsyncExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # a user's tool may print
        if options.demo:
            settings, _ = await demo_settings(settings, stack)
        store = await stack.enter_async_context(open_store(settings, report))
        for name, group in groups.items():
            group_settings = _on_database(settings, name) if name else settings
            database = "demo" if options.demo else _database_address(group_settings)
            setup = f"{behaviour(group_settings)} {provider} {database}"
            setup += f" {options.profile}" if options.profile else ""
            async with open_product(group_settings, store, options.profile) as subject:
                for case in group:
                    await run.evaluate(case, subject, setup)

    figures = summary(run.results) | {"since_last_run": changes(run.results, journal.earlier)}
    if options.as_json:
        model = settings.endpoint and settings.endpoint.model
        whole = {"model": model, **figures, "results_file": str(journal.path)}
        print(json_text(whole))
    else:
        print_table(figures)
    if not figures["unfinished"]:
        journal.end_run()
    return _status(figures, least)


async def run_export() -> int:
    settings = start()
    async with open_store(settings, report, upgrade=False) as store:
        seconds = settings.result_seconds
        answers = AnswerStore(store.redis, ResultStore(store.redis, seconds), seconds)
        found = await answers.disliked()
    for disliked in found:
        print(case_line(disliked))
    report(
        f'Cases: {len(found)}. Fill in "gold" in the last turn of each, then run `docmind eval`.'
        if found
        else "No answer is rated down. If one should be, check that REDIS_URL is the service's."
    )
    return 0


def _status(figures: dict[str, Any], least: float | None) -> int:
    if figures["unfinished"]:
        report("An outage left cases unfinished. Run the same command again to go on.")
        return _INCOMPLETE
    if figures["broken"]:
        report("Some cases are broken. Mend their gold SQL, or check the database.")
        return _INCOMPLETE
    if least is not None and (accuracy := figures["turns"]["accuracy"]) < least - 1e-12:
        report(f"{accuracy:.1%} of the turns are right, below the minimum of {least:.1%}.")
        return _BELOW_MINIMUM
    return 0


def _share(written: str | None) -> float | None:
    if written is None:
        return None
    try:
        share = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise SetupError(f'--min-accuracy takes a share such as 0.8 or 80%, not "{written}".')
    return share


def _chosen(options: EvalOptions) -> list[Case]:
    if options.file:
        cases = read_cases(options.file)
    elif options.demo:
        with as_file(files("docmind.sample") / "questions.jsonl") as path:
            cases = read_cases(path)
    else:
        raise SetupError("Name a file of cases, or try `docmind eval --demo`.")
    named = {case.db for case in cases if case.db}
    if unknown := [name for name in options.dbs if name not in named]:
        known = ", ".join(sorted(named)) or "none"
        raise SetupError(f'No case has the db "{unknown[0]}". The file names: {known}.')
    return [case for case in cases if not options.dbs or case.db in options.dbs]


def _by_database(cases: list[Case], options: EvalOptions) -> dict[str | None, list[Case]]:
    groups: dict[str | None, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.db, []).append(case)
    several = len(groups.keys() - {None}) > 1
    if options.demo or not (several if options.each_db is None else options.each_db):
        return {None: cases}
    report("Each case runs on the database that its db names, on the configured server.")
    return groups


def _on_database(settings: Settings, name: str) -> Settings:
    url = settings.source_urls.get(MAIN_SOURCE)
    if url is None or kind_of(url) not in ("postgresql", "mysql"):
        raise SetupError(
            'A case\'s "db" names a database on the PostgreSQL or MySQL server of DATABASE_URL. '
            'Use "source" instead, or choose one database with --db.'
        )
    if kind_of(url) == "mysql":
        url = urlsplit(url)._replace(path=f"/{quote(name, safe='')}").geturl()
    else:
        url = make_dsn(main_dsn(settings), dbname=name)
    return settings.model_copy(update={"database_url": SecretStr(url)})


def _database_address(settings: Settings) -> list[tuple[str, str]]:
    redact, address = Redactor(settings), list[tuple[str, str]]()
    for name, url in settings.source_urls.items():
        if name == MAIN_SOURCE and kind_of(url) == "postgresql":
            address += (
                each for each in parse_dsn(main_dsn(settings)).items() if each[0] != "password"
            )
        else:
            address.append((name, redact(url)))
    return sorted(address)


def _results_path(settings: Settings, options: EvalOptions) -> Path:
    source = options.file.absolute() if options.file else Path("demo")
    mark = hashlib.sha256(repr((str(source), sorted(options.dbs))).encode()).hexdigest()[:8]
    return settings.docmind_home / "eval" / f"{source.stem[:40]}-{mark}.jsonl"
