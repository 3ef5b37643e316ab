"""The way into the graph: a Question in, an Answer out."""

import time
from functools import partial
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.types import Command

from config.access import Rights
from config.messages import Message
from graph import notices
from graph.answer import Answer
from graph.checkpoints.choose import storage_id
from graph.checkpoints.turn import Fence, TurnSaver
from graph.context.history import History
from graph.question import Question
from graph.state import Graph, State, Watcher, question_of
from tools.results import ResultStore

_UNBOUNDED = 100_000

_ROWS_DROPPED = Message(
    "⚠️ Some of this answer's rows are no longer stored, so a table is missing. Ask again."
)  # the step limit ends a runaway turn, with an answer; this would not


class Agent:
    def __init__(self, graph: Graph, results: ResultStore, rights: Rights) -> None:
        self.graph = graph
        self._saver = cast(BaseCheckpointSaver[Any], graph.checkpointer)
        self._results = results
        self._rights = rights

    async def answer(
        self, question: Question, watcher: Watcher | None = None, fence: Fence | None = None
    ) -> Answer:
        """Runs a turn, to its end or to a pause. Called again with the same question, it resumes.

        The caller sees to it that a thread runs one turn at a time.
        """
        thread = storage_id(question.thread_id)
        config: RunnableConfig = {
            "configurable": {"thread_id": thread, "chat_thread": question.thread_id},
            "recursion_limit": _UNBOUNDED,
        }
        saved = await self._saver.aget_tuple(config)
        before = _state(saved)
        given: State | Command[Any] | None
        if _began(question, before) and self._may_go_on(before):
            given = None
        elif question.decision is None:
            given = State(question=question.model_dump_json())
        elif _pause_id(before) == question.decision.pause and self._may_go_on(before):
            given = Command(resume={"id": question.id, "yes": question.decision.yes})
        else:
            return Answer.failure(notices.NOT_WAITING(question.language), question.language)
        config["configurable"][CONFIG_KEY_CHECKPOINTER] = TurnSaver(self._saver, saved, fence)
        watcher = watcher or Watcher()
        after = await self.graph.ainvoke(given, config, context=watcher, durability="sync")
        prune = partial(self._saver.aprune, [thread])
        if watcher.chores is None:
            await prune()
        else:
            watcher.chores.append(prune)
        answer = await Answer.model_validate_json(after["answer"]).with_rows(self._results)
        if len(answer.results) < len(answer.result_ids):  # newer results took up the whole budget
            text = f"{answer.text}\n\n{_ROWS_DROPPED(answer.language)}"
            return answer.model_copy(update={"text": text})
        return answer

    async def is_paused(self, thread_id: str) -> bool:
        saved = await self._saver.aget_tuple({"configurable": {"thread_id": storage_id(thread_id)}})
        return _pause_id(_state(saved)) is not None

    async def forget(self, thread_id: str) -> None:
        await self._saver.adelete_thread(storage_id(thread_id))

    def _may_go_on(self, state: State) -> bool:
        """A turn that began under wider rights may hold what the model must no longer see."""
        return self._rights.covers(History.read(state.get("history")).rights)


def _state(saved: CheckpointTuple | None) -> State:
    return cast(State, saved.checkpoint["channel_values"] if saved else {})


def _began(question: Question, state: State) -> bool:
    return "question" in state and question.id in (question_of(state).id, state.get("decided"))


def _pause_id(state: State) -> str | None:
    """Of the pause that still waits for a yes or a no."""
    if state.get("phase") != "paused":
        return None
    pause = Answer.model_validate_json(state["answer"]).pause
    return pause.id if pause and time.time() < pause.until else None
