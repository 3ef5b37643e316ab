"""Closes a turn: works out the answer and its sources from what really ran."""

import time
from collections.abc import Sequence

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from config.messages import Language, Message, translate
from graph.answer import Answer, OfferedNote, Step
from graph.context.history import Entry, History, Shown, Turn
from graph.context.prompts import without_possible_terms
from graph.context.result_names import result_names
from graph.control.remember import offer_text
from graph.control.replies import AskUser, CannotAnswer, StaySilent
from graph.control.schedule import ScheduleTool
from graph.control.tool import completed_control_call
from graph.grounding.citations import Cited, cited_in
from graph.grounding.earlier_results import drawn_on
from graph.schedules.found import FOLLOW_UP, without_refused
from graph.state import State, TurnContext, Update, failed_queries, is_work, lacks_evidence
from tools.registry import CALCULATOR_TOOL
from tools.results import Evidence
from tools.sql.dbt.metrics.notice import merged_notices
from tools.text import code

_ROW_SECURITY = Message(
    "⚠️ Row security applies to {tables}: the database may have left out rows, so counts and "
    "totals cover only the rows that I may read."
)
_VERIFIED = Message(
    "✅ Verified: these rows come from a query that was approved for this question."
)
_QUERIES_FAILED = Message(
    "I have no answer, because every query that I tried failed. The last error was:\n{reason}"
)
_QUERIES_FAILED_TOO = Message(
    "Every database query that I tried failed, so none of this comes from the database."
)
_RERUN_FAILED = Message(
    "A saved query of schedule `{id}` failed: {reason}\n`schedules remove {id}` ends it."
)


async def respond(state: State, runtime: Runtime[TurnContext]) -> Update:
    started = time.monotonic()
    history, question = state["history"], state["question"]
    work = [message for message in state["messages"] if is_work(message)]
    found = [
        Evidence.model_validate(message.artifact)
        for message in work
        if isinstance(message, ToolMessage) and message.artifact
    ]
    said = _answer_text(state, history.language)
    own = said.error or state["notice"]
    if own:
        cited = Cited(said.text, ())
    elif checked := state["marked"]:
        cited = Cited(said.text, tuple(checked["sources"]))
    else:
        cited = cited_in(said.text, state, history)
    # The model wrote the questions of a report's parts, so they may hold links too.
    missed = [f"- {cited_in(each, state, history).text}" for each in state["missed"]]
    titles = tuple(cited_in(each, state, history).text for each in _titles(state))

    read = [each for each in found if not each.quoted]
    earlier = [] if read or own else _earlier_rows(history)
    recalled = _recalled(cited, earlier, state, history)
    # "Chart that" means the latest rows. Under an answer from documents they would look like
    # its source, so they are left out there.
    latest = [entry.evidence for entry in earlier[-1:] if entry.evidence and not cited.sources]
    step = Step(node="respond", state="idle", seconds=time.monotonic() - started)
    steps = (*state["steps"], step)
    sources = [*(name for each in read or recalled for name in each.sources), *cited.sources]
    paragraphs = [cited.text]
    if missed:
        heading = translate(history.language, "These parts failed, and are left out:")
        paragraphs.append("\n".join([heading, *missed]))
    if filtered := [name for each in read or recalled for name in each.row_security]:
        tables = ", ".join(code(name) for name in dict.fromkeys(filtered))
        paragraphs.append(_ROW_SECURITY(history.language, tables=tables))
    notices = (notice for each in read or recalled for notice in each.notices)
    paragraphs += merged_notices(notices, history.language)
    if note := OfferedNote(**offered) if (offered := state.get("note")) else None:
        paragraphs.append(offer_text(note, history.language))
    names = {each: name for name, each in result_names(history, work).items()}
    control = completed_control_call(state)
    ended_by = control["name"] if control else None
    asks = ended_by == AskUser.name and state["marked"]  # else its question is not posted
    if note and ended_by == StaySilent.name:  # the offer is posted all the same, and alone
        paragraphs = paragraphs[-1:]
    answer = said.model_copy(
        update={
            "question": question.text,
            "text": "\n\n".join(paragraphs),
            "sources": tuple(dict.fromkeys(sources)),
            "model_calls": sum(each.asked_model for each in steps),
            "steps": steps,
            "result_ids": _result_ids(found),
            "result_names": tuple(names[each] for each in _result_ids(found)),
            "titles": titles,
            "options": tuple(state["options"]) if asks else (),
            "silent": ended_by == StaySilent.name and not note,
            "unanswerable": ended_by == CannotAnswer.name,
            "note": note,
            "with_material": question.has_material,
            "recalled_ids": _result_ids(recalled or latest),
            "stands_alone": not (history.turns or history.summaries or question.earlier)
            and not question.has_material,
        }
    )
    # The terms that applied are in the turn's SQL now, and the rest would only fill the history.
    work[0] = work[0].model_copy(update={"content": without_possible_terms(str(work[0].text))})
    reasoning = state["messages"][-1].additional_kwargs
    # A run's headline holds figures. The model has it with the question, where it may see them.
    headline = question.rerun.found.headline if question.rerun and question.rerun.found else ""
    last = AIMessage(answer.text.removeprefix(headline), additional_kwargs=reasoning)
    kept = without_refused([*work, last], steps) if question.rerun else [*work, last]
    turn = Turn.of(kept, question.text, trusted=not answer.unverified)
    # That tool has already chosen the results.
    if answer.result_ids and ended_by != ScheduleTool.name:
        shown = Shown(question=question.text, result_ids=answer.result_ids, titles=answer.titles)
        history = history.model_copy(update={"shown": shown})
    return await runtime.context.record(
        step, answer=answer, history=history.plus(turn), messages=Overwrite([]), steps=Overwrite([])
    )


def _earlier_rows(history: History) -> list[Entry]:
    return [each for each in history.findings if each.evidence and not each.evidence.quoted]


def _recalled(cited: Cited, earlier: list[Entry], state: State, history: History) -> list[Evidence]:
    if not earlier:
        return []
    used = [step for step in state["steps"] if step.outcome == "ok"]
    # A calculated figure comes from wherever its operands do.
    operands = [step.input or "" for step in used if step.tool == CALCULATOR_TOOL]
    quoted = [
        entry.text
        for entry in [*history.findings, *map(Entry.of, state["messages"])]
        if entry.evidence and set(entry.evidence.sources) & set(cited.sources)
    ]
    text = "\n".join([cited.text, *operands])
    return drawn_on(text, earlier, "\n".join(quoted), surely=not (cited.sources or used))


def _titles(state: State) -> tuple[str, ...]:
    """In a report, the question that each result answers."""
    question = state["question"]
    results = [each for each in state["messages"] if isinstance(each, ToolMessage)]
    if question.rerun:
        titles = list(question.rerun.titles)
    elif state["parts"]:
        titles = [each.additional_kwargs.get("title", question.text) for each in results]
    else:
        return ()
    pairs = zip(titles, results, strict=False)
    return tuple(title for title, each in pairs if (each.artifact or {}).get("result_id"))


def _answer_text(state: State, language: Language) -> Answer:
    """The turn's words: the model's where they can stand, else the bot's own."""
    last, checked, failed = state["messages"][-1], state["marked"], failed_queries(state)
    if state["notice"]:
        return Answer(text=state["notice"], language=language)
    # If the correction failed, the marked draft is used.
    if error := None if checked else state["error"]:
        if len(state["missed"]) < len(state["parts"]):
            error = translate(
                language, "The tables follow, but I have no summary. {why}", why=error
            )
        return Answer.failure(error, language)
    if rerun := state["question"].rerun:
        if cause := next((step.error_line for step in state["steps"] if step.failed), None):
            why = _RERUN_FAILED(language, id=rerun.schedule, reason=cause)
            return Answer.failure(why, language)
        return Answer(text=FOLLOW_UP(language), language=language)
    if isinstance(last, ToolMessage) and not checked:
        if not any(step.asked_model for step in state["steps"]):
            return Answer(text=_VERIFIED(language), language=language, verified=True)
        return Answer(text=str(last.text), language=language)  # from a return_direct tool
    text = checked["text"] if checked else str(last.text)
    if lacks_evidence(state):  # `verify` has kept the model's reply only if it claims nothing
        why = _QUERIES_FAILED(language, reason=failed[-1].error_line)
        return Answer.failure(f"{text}\n\n{why}" if checked else why, language)
    if failed:
        text = f"{text}\n\n{_QUERIES_FAILED_TOO(language)}"
    return Answer(
        text=text, language=language, unverified=tuple(checked["numbers"] if checked else ())
    )


def _result_ids(found: Sequence[Evidence]) -> tuple[str, ...]:
    return tuple(each.result_id for each in found if each.result_id)
