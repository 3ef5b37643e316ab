"""Asks the cases, one conversation at a time, and records the verdicts."""

import hashlib
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from docmind.evaluation.cases import Case, CaseTurn
from docmind.evaluation.gold import BrokenGold, Gold
from docmind.evaluation.journal import CaseResult, Journal, RecordedCall, TurnResult
from docmind.evaluation.judge import judge, judged_result
from docmind.evaluation.subject import Subject
from graph import notices
from graph.answer import Answer
from graph.question import TERMINAL, Question
from tools.registry import SQL_TOOL
from tools.sql.errors import DatabaseUnavailable, QueryFailed, Refused

_MOST_OUTAGES = 3  # in a row on one database; then its other cases are left for the next run
# These model failures are caused by the question, so they count as wrong answers, not outages.
_QUESTION_FAILURES = {
    *notices.MODEL_TOO_LONG.in_every_language(),
    *notices.MODEL_FILTERED.in_every_language(),
}


class Outage(Exception):
    """The model could not be reached, so the case is left unfinished and not counted as wrong."""


@dataclass
class EvalRun:
    """One evaluation run, which skips the cases that the journal already has."""

    journal: Journal
    total: int
    report: Callable[[str], None]
    results: list[CaseResult] = field(default_factory=list)

    async def evaluate(self, case: Case, subject: Subject, setup: str) -> None:
        """Runs a case, or reuses a result with the same `setup` (model, database and settings)."""
        key = _digest(setup, subject.knowledge, case.model_dump_json())
        blank = CaseResult(
            key=key, id=case.id, db=case.db, category=case.category, knowledge=subject.knowledge
        )
        earlier = self.journal.done.get(key)
        latest = [each for each in self.results if each.db == case.db][-_MOST_OUTAGES:]
        if earlier and earlier.turns:
            self._note(earlier, " (from the earlier run)")
        elif sum(bool(each.unfinished) for each in latest) == _MOST_OUTAGES:
            self.results.append(blank.model_copy(update={"unfinished": latest[-1].unfinished}))
        else:
            # The id is deterministic, so a resumed run removes the thread that a killed one left.
            thread = f"eval:local:{_digest(key, str(self.journal.path.absolute()))}"
            outcome: dict[str, object]
            try:
                outcome = {"turns": tuple(await _turns(case, subject, thread))}
            except BrokenGold as error:
                outcome = {"broken": str(error)}
            except (Outage, DatabaseUnavailable) as error:
                outcome = {"unfinished": str(error)}
            result = blank.model_copy(update=outcome)
            self.journal.add(result)
            self._note(result, "")

    def _note(self, result: CaseResult, remark: str) -> None:
        self.results.append(result)
        marks = {True: "right", False: "wrong", None: "not judged"}
        said = ", ".join(marks[turn.correct] for turn in result.turns)
        if not said:
            said = f"broken: {result.broken}" if result.broken else f"outage: {result.unfinished}"
        self.report(f"[{len(self.results)}/{self.total}] {result.id}: {said}{remark}")


async def _turns(case: Case, subject: Subject, thread: str) -> list[TurnResult]:
    golds, used = [], []
    for number, turn in enumerate(case.turns, 1):  # first, so that a broken case costs no call
        try:
            used += [subject.queries(turn.source or case.source)] if turn.judged else []
            golds.append(await used[-1].gold(turn) if turn.judged else [])
        except (BrokenGold, Refused) as error:
            raise BrokenGold(f"turn {number}: {error}") from None
    turns = await _converse(case, golds, subject, thread)
    if await _had_transient_failure(turns, subject):
        turns = await _converse(case, golds, subject, thread)
        for queries in used:
            await queries.source.ping()
    return turns


async def _converse(
    case: Case, golds: list[list[Gold]], subject: Subject, thread: str
) -> list[TurnResult]:
    results = []
    await subject.answerer.forget(thread)
    try:
        for turn, gold in zip(case.turns, golds, strict=True):
            question = Question(
                id=f"eval:{uuid.uuid4().hex}",
                thread_id=thread,
                asker=TERMINAL,
                place=TERMINAL,
                text=turn.text,
                direct=True,
            )
            started = time.monotonic()
            answer = await subject.answerer.answer(question)
            unasked = any(step.node == "agent" and step.failed for step in answer.steps)
            if unasked and answer.error not in _QUESTION_FAILURES:
                raise Outage(answer.error)
            results.append(_result(turn, answer, gold, time.monotonic() - started))
    finally:
        await subject.answerer.forget(thread)
    return results


async def _had_transient_failure(turns: list[TurnResult], subject: Subject) -> bool:
    """Whether a query that failed on the way to a wrong answer runs now, as after an outage."""
    if not any(turn.correct is False for turn in turns):
        return False
    calls = [call for turn in turns for call in turn.calls]
    failed = {(call.source, call.input) for call in calls if call.tool == SQL_TOOL and call.failed}
    for source, sql in failed:
        try:
            await subject.queries(source).run(sql)
        except QueryFailed:
            continue
        return True
    return False


def _result(turn: CaseTurn, answer: Answer, golds: list[Gold], seconds: float) -> TurnResult:
    correct, why = judge(answer, golds) if turn.judged else (None, "not judged")
    return TurnResult(
        question=turn.question,
        correct=correct,
        why=why,
        sql=result.sql if (result := judged_result(answer)) else None,
        gold=turn.gold,
        answer=answer.text,
        error=answer.error,
        calls=[
            RecordedCall(
                tool=s.tool,
                input=s.input or "",
                output=s.preview or "",
                failed=s.failed,
                source=s.source,
            )
            for s in answer.steps
            if s.tool
        ],
        model_calls=answer.model_calls,
        tokens_in=sum(step.tokens_in for step in answer.steps),
        tokens_out=sum(step.tokens_out for step in answer.steps),
        seconds=round(seconds, 3),
    )


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]
