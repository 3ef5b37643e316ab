"""What the buttons under an answer show."""

import asyncio
from collections.abc import Iterator, Sequence

from bots import notices
from bots.platform import OPTIONS, Action, Reply
from bots.rendering.escaping import escape_markdown
from bots.rendering.sections import MAX_TITLE, numbered, sections
from bots.rendering.tables.csv_file import csv_file
from bots.rendering.tables.excel_file import excel_file
from bots.rendering.text import one_line
from config.access import MAIN_SOURCE
from config.messages import Language, Message, translate
from graph.answer import Answer, Step
from tools.results import Query, QueryResult
from tools.text import fence, shorten

_MOST_UPLOAD_BYTES = 8_000_000  # under both platforms' limits

_NO_QUERY = Message("No query ran for this answer.")
_EARLIER_QUERY = Message("No query ran for this answer. The rows came from an earlier one:")
_ALL_ROWS = Message("All the rows that were fetched.")


def actions_for(answer: Answer) -> list[Action]:
    """The buttons that are of use under this answer. A command's reply has none."""
    if answer.pause:
        yes = Action.RUN if answer.pause.kind == "query" else Action.CONFIRM
        return [yes, Action.CANCEL, *([Action.SQL] if answer.pause.queries else [])]
    if answer.proposal:
        return [Action.ACCEPT, Action.REJECT]
    for_note = [Action.CONFIRM, Action.CANCEL] if answer.note else []
    if answer.options:
        return [*OPTIONS[: len(answer.options)], *for_note]
    has_rows = any(result.rows for result in _results_of(answer))
    useful = {
        Action.SQL: bool(_results_of(answer) or _failed_queries(answer)),
        Action.STEPS: True,
        Action.CSV: has_rows,
        Action.EXCEL: has_rows,
        Action.UP: True,
        Action.DOWN: True,
        Action.VERIFY: answer.offer_to_verify and not answer.verified,
        Action.WITHDRAW: answer.offer_to_verify and answer.verified,
    }
    return for_note + [action for action, offered in useful.items() if offered and answer.steps]


def label_of(action: Action, language: Language, options: Sequence[str] = ()) -> str:
    """A button's plain text. `options` are those of the answer that it is under."""
    if action in OPTIONS:
        return options[OPTIONS.index(action)]
    return notices.BUTTONS[action](language)


def sql_reply(answer: Answer) -> Reply:
    """Every query that ran, shown or not, after the earlier ones whose rows it reads.

    Those that failed come last. Under a proposed schedule, it is the queries that would repeat.
    """
    if answer.pause and answer.pause.queries:
        parts = _listed([("", each) for each in answer.pause.queries], (), answer.language)
        return Reply(text="\n\n".join(parts), language=answer.language)
    results, failed = _results_of(answer), _failed_queries(answer)
    if not results and (answer.result_ids or not failed):
        return _no_rows(answer)
    parts = [] if answer.results or failed else [_EARLIER_QUERY(answer.language)]
    parts += _listed([(each.name, each) for each in results], failed, answer.language)
    return Reply(text="\n\n".join(parts), language=answer.language)


def _listed(
    named: Sequence[tuple[str, Query]], failed: Sequence[Step], language: Language
) -> list[str]:
    parts = []
    # A saved chain or a report's part has names of its own, so a name alone is no key.
    queries = {
        (name, query.source, query.sql): query
        for number, (own_name, last) in enumerate(named, 1)
        for name, query in [*_inputs_of(last), (own_name or f"#{number}", last)]
    }
    sources = [*(source for _, source, _ in queries), *(step.source for step in failed)]
    has_sources = any(source not in (None, MAIN_SOURCE) for source in sources)
    for (name, _, _), query in queries.items():
        facts = [name, query.source] if has_sources else []
        if title := one_line(query.display.title or ""):
            facts.append(shorten(title, MAX_TITLE))
        heading = f"**{escape_markdown(' · '.join(facts))}**\n" if facts else ""
        parts.append(heading + "\n".join(map(fence, query.statements or [query.sql])))
    for step in failed:
        facts = [translate(language, "failed"), *[step.source or ""] * has_sources]
        parts.append(f"**{escape_markdown(' · '.join(facts))}**\n{fence(step.input or '')}")
    return parts


def steps_reply(answer: Answer) -> Reply:
    steps = [s for s in _steps_of(answer) if s.tool or s.asked_model or s.node == "agent"]
    lines = [_step(number, step, answer.language) for number, step in enumerate(steps, 1)]
    return Reply(text="\n\n".join(lines) or _NO_QUERY(answer.language), language=answer.language)


async def csv_reply(answer: Answer) -> Reply:
    if not (results := await asyncio.to_thread(_exported, answer)):
        return _no_rows(answer)
    files = []
    for number, result in enumerate(results, 1):
        name = numbered("result.csv", number, len(results))
        files.append(await asyncio.to_thread(csv_file, result, name, max_bytes=_MOST_UPLOAD_BYTES))
    return Reply(text=_ALL_ROWS(answer.language), language=answer.language, files=tuple(files))


async def excel_reply(answer: Answer) -> Reply:
    if not (results := await asyncio.to_thread(_exported, answer)):
        return _no_rows(answer)
    file = await asyncio.to_thread(excel_file, results, max_bytes=_MOST_UPLOAD_BYTES)
    return Reply(text=_ALL_ROWS(answer.language), language=answer.language, files=(file,))


def _steps_of(answer: Answer) -> Sequence[Step]:
    if answer.model_calls:
        return answer.steps
    # This is a scheduled run, whose refused SQL was saved under wider rights.
    withheld = {"input": None, "preview": None}
    return [s.model_copy(update=withheld) if s.outcome == "refused" else s for s in answer.steps]


def _failed_queries(answer: Answer) -> list[Step]:
    """Only the step of a tool that reads a source names one."""
    return [step for step in _steps_of(answer) if step.failed and step.source and step.input]


def _inputs_of(query: Query) -> Iterator[tuple[str, Query]]:
    for name, each in query.inputs.items():
        yield from _inputs_of(each)
        yield name, each


def _exported(answer: Answer) -> Sequence[QueryResult]:
    """The results that people see, as a table or a chart."""
    return [each.result for each in sections(answer)] or _results_of(answer)


def _results_of(answer: Answer) -> tuple[QueryResult, ...]:
    """The answer's own results, or else the earlier ones that it draws on."""
    return answer.results or (answer.recalled if answer.sources else ())


def _no_rows(answer: Answer) -> Reply:
    had_rows = answer.result_ids or (answer.recalled_ids and answer.sources)
    phrase = notices.EXPIRED if had_rows else _NO_QUERY
    return Reply(text=phrase(answer.language), language=answer.language)


def _step(number: int, step: Step, language: Language) -> str:
    if step.tool:
        did = translate(language, "Ran `{tool}`", tool=step.tool)
    else:
        tokens = step.tokens_in + step.tokens_out
        did = translate(language, "Asked the model ({tokens:,} tokens)", tokens=tokens)
    facts = [did, f"{step.seconds:.2f} s", translate(language, "failed") if step.failed else None]
    details = [step.input, step.preview if step.failed else None]
    heading = f"**{number}.** " + " · ".join(filter(None, facts))
    return "\n".join([heading, *(fence(detail) for detail in details if detail)])
