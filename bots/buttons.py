"""What the buttons under an answer show."""

import asyncio

from bots import words
from bots.platform import Action, Reply
from bots.rendering.csv_file import csv_file
from bots.rendering.tables import fence
from graph.answer import Answer, Step
from graph.language import Language
from graph.words import NOT_WAITING

_MOST_UPLOAD_BYTES = 8_000_000  # under both platforms' limits
_PAUSE_IS_OVER = {*words.GOING_AHEAD, *words.CANCELLING, *words.ALREADY_DECIDED, *NOT_WAITING}


def actions_for(answer: Answer) -> list[Action]:
    """The buttons that are of use under this answer. A command's reply has none."""
    if answer.pause:
        return [Action.RUN if answer.pause.kind == "query" else Action.CONFIRM, Action.CANCEL]
    results = answer.results or (answer.recalled if answer.sources else ())
    useful = {
        Action.SQL: bool(results),
        Action.STEPS: True,
        Action.CSV: any(result.rows for result in results),
        Action.UP: True,
        Action.DOWN: True,
        Action.VERIFY: answer.offer_to_verify and not answer.verified,
        Action.WITHDRAW: answer.offer_to_verify and answer.verified,
    }
    return [action for action, offered in useful.items() if offered and answer.steps]


def ends_pause(reply: Reply) -> bool:
    """Whether the buttons that were pressed are of no more use to anyone."""
    return reply.text in _PAUSE_IS_OVER


def sql_reply(answer: Answer) -> Reply:
    language = answer.language
    parts = [fence(result.sql) for result in answer.results or answer.recalled]
    if answer.result_ids and not answer.results:
        parts = [words.EXPIRED(language)]
    elif not answer.results:
        drawn_on = parts and answer.sources
        parts = [words.EARLIER_QUERY(language), *parts] if drawn_on else [words.NO_QUERY(language)]
    return Reply(text="\n\n".join(parts), language=language)


def steps_reply(answer: Answer) -> Reply:
    steps = [step for step in answer.steps if step.tool or step.node == "agent"]
    if not answer.model_calls:  # refused SQL is then a schedule's, saved under wider rights
        withheld = {"input": None, "preview": None}
        steps = [s.model_copy(update=withheld) if s.outcome == "refused" else s for s in steps]
    lines = [_step(number, step, answer.language) for number, step in enumerate(steps, 1)]
    return Reply(
        text="\n\n".join(lines) or words.NO_QUERY(answer.language), language=answer.language
    )


async def csv_reply(answer: Answer) -> Reply:
    language = answer.language
    results = answer.results or (answer.recalled if answer.sources else ())
    if not results:
        had_rows = answer.result_ids or (answer.recalled_ids and answer.sources)
        phrase = words.EXPIRED if had_rows else words.NO_QUERY
        return Reply(text=phrase(language), language=language)
    files = []
    for number, result in enumerate(results, 1):
        name = f"result-{number}.csv" if len(results) > 1 else "result.csv"
        files.append(await asyncio.to_thread(csv_file, result, name, max_bytes=_MOST_UPLOAD_BYTES))
    return Reply(text=words.CSV_READY(language), language=language, files=tuple(files))


def _step(number: int, step: Step, language: Language) -> str:
    if step.tool:
        did = words.STEP_TOOL(language, tool=step.tool)
    else:
        did = words.STEP_MODEL(language, tokens=step.tokens_in + step.tokens_out)
    facts = [did, f"{step.seconds:.2f} s", words.STEP_FAILED(language) if step.failed else None]
    details = [step.input, step.preview if step.failed else None]
    heading = f"**{number}.** " + " · ".join(filter(None, facts))
    return "\n".join([heading, *(fence(detail) for detail in details if detail)])
