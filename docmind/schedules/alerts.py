"""Decides whether an alert posts: only when its outcome differs from that of its last run."""

from langchain_core.tools import ToolException

from config.messages import Language
from docmind.storage.schedules import LastRun, RunOutcome
from graph.question import Rerun
from graph.schedules.condition import ConditionResult, Conditions, is_empty
from tools.results import QueryResult


async def judge(
    conditions: Conditions,
    rerun: Rerun,
    result: QueryResult | None,
    failure: str,
    language: Language,
) -> ConditionResult:
    """`result` is that of the alert's last query. If it is None, `failure` says why."""
    if result is None:
        return ConditionResult(None, failure)
    if rerun.clear_without_rows and is_empty(result):
        return ConditionResult(False)
    try:
        return await conditions.judge(rerun.only_if or "", result, language)
    except ToolException as error:
        return ConditionResult(None, str(error))


def outcome_of(verdict: ConditionResult) -> RunOutcome:
    return "failed" if verdict.holds is None else "holds" if verdict.holds else "clear"


def should_post(outcome: RunOutcome, before: LastRun | None) -> bool:
    """Before its first run an alert counts as clear, so one that holds at once posts."""
    return outcome != (before.outcome if before else "clear")
