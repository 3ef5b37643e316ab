"""The doctor's checks of a source's dbt project."""

from collections import defaultdict
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from config.access import MAIN_SOURCE
from config.checks import Check
from tools.sql.dbt.metrics.compiler import NO_DIALECT, NOT_INSTALLED
from tools.sql.errors import QueryFailed
from tools.sql.source import DataSource
from tools.sql.sources import NamedSource
from tools.text import first_few

if TYPE_CHECKING:
    from tools.sql.dbt.source import DbtView

_MOST_NAMES = 50
_PARSE = "Run `dbt parse`, and set dbt_manifest to the target/manifest.json that it writes."
_BUILD = "Run `dbt build`, or grant DocMind's role SELECT on them. Until then they are left out."
_OTHER_TARGET = (
    "The database has {table}, so the manifest may be for another target. "
    "Write it with `dbt parse --target NAME`, for the target that builds this database."
)


async def dbt_checks(database: NamedSource) -> list[Check]:
    if not database.dbt:
        return []
    title = "dbt" if database.name == MAIN_SOURCE else f"Source {database.name}, dbt"
    project, view = database.dbt.project, await database.dbt.view()
    if problem := project.manifest.problem:
        return [Check(name=title, found=f"{project.path}: {problem}", fix=_PARSE)]
    checks, title = [_models_check(title, view)], f"{title} metrics"
    if view.semantic.metrics:
        return checks + await _metric_checks(title, view, database.source)
    if (problem := project.semantic.problem) or (
        view.manifest.has_semantic_layer and not project.semantic_path.exists()
    ):
        found = f"{project.semantic_path}: {problem or 'it is missing'}"
        fix = "Run `dbt parse`, and keep the semantic_manifest.json beside manifest.json."
        checks.append(Check(name=title, found=found, fix=fix))
    return checks


def _models_check(title: str, view: "DbtView") -> Check:
    """Sources are not counted, since a role is often kept from the raw tables."""
    models = [each for each in view.manifest.relations if not each.is_source]
    if not (lacking := [each for each in models if not view.matcher.table(each.address)]):
        return Check(name=title, found=f"{len(models)} models")
    names = first_few((f"{each.name} ({each.address})" for each in lacking), _MOST_NAMES)
    elsewhere = [table for each in lacking for table in view.matcher.namesakes(each.address)]
    is_other_target = elsewhere and len(lacking) == len(models)
    return Check(
        name=title,
        found=f"the database lacks {len(lacking)} of {len(models)} models: {names}",
        fix=_OTHER_TARGET.format(table=elsewhere[0].full_label) if is_other_target else _BUILD,
        warning=True,
    )


async def _metric_checks(title: str, view: "DbtView", source: DataSource) -> list[Check]:
    layer = view.metrics
    names = [each.name for each in view.semantic.metrics if not each.type_params.is_private]
    if not (layer.compiles and find_spec("metricflow")):
        why = NOT_INSTALLED if layer.compiles else NO_DIALECT.format(dialect=source.dialect.name)
        return [Check(name=title, found=f"{len(names)} cannot be computed", fix=why, warning=True)]
    failing = defaultdict(list)
    for name in names:
        if problem := await _problem(name, view, source):
            failing[problem].append(name)
    working = len(names) - sum(map(len, failing.values()))
    return [
        Check(name=title, found=f"{working} of {len(names)} compile and pass the guard"),
        *(
            Check(
                name=title,
                found=f"{first_few(some, _MOST_NAMES)} cannot be computed",
                fix=why,
                warning=True,
            )
            for why, some in failing.items()
        ),
    ]


async def _problem(name: str, view: "DbtView", source: DataSource) -> str | None:
    """The query is planned and not run."""

    async def plan(*group_by: str) -> None:
        await source.estimate(await source.validate(await view.metrics.sql([name], group_by)))

    if name not in view.metrics.listed:
        return "The database lacks a table or a column that they need."
    with suppress(QueryFailed):  # one with an offset or a window needs a time
        await plan()
        return None
    try:
        await plan("metric_time")
    except QueryFailed as error:
        return error.message
    return None
