"""The way into the graph: a Question in, an Answer out."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property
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
from graph.checkpoints.codec import decode_checkpoint
from graph.checkpoints.turn import Fence, TurnSaver
from graph.context.history import History
from graph.question import Question
from graph.routes import is_between_turns
from graph.spans import agent_span
from graph.state import Graph, State, TurnContext
from tools.results import ResultStore
from tools.tracing import context_with_only_the_span

# DOCMIND_MAX_STEPS ends a runaway turn with an answer. LangGraph's own limit would raise instead.
_RECURSION_LIMIT = 100_000
_ENDINGS = ("respond", "confirm")

_ROWS_DROPPED = Message(
    "⚠️ Some of this answer's rows are no longer stored, so a table is missing. Ask again."
)


class Agent:
    """Runs one profile's graph: starts a turn, resumes one, or continues after a pause."""

    def __init__(self, graph: Graph, results: ResultStore, rights: Rights) -> None:
        self.graph = graph
        self._saver = cast(BaseCheckpointSaver[Any], graph.checkpointer)
        self._results = results
        self._rights = rights

    async def answer(
        self,
        question: Question,
        context: TurnContext | None = None,
        fence: Fence | None = None,
        *,
        prune: bool = True,
    ) -> Answer:
        """Runs a turn, to its end or to a pause. Called again with the same question, it resumes.

        The caller must run only one turn of a thread at a time. A caller that wants to post the
        answer first passes `prune=False`, and calls `prune` afterwards.
        """
        thread = storage_id(question.thread_id)
        config: RunnableConfig = {
            "configurable": {"thread_id": thread, "chat_thread": question.thread_id},
            "recursion_limit": _RECURSION_LIMIT,
        }
        stored = await self._saver.aget_tuple(config)
        saved = decode_checkpoint(stored) if stored else None
        before = _state(saved)
        given: State | Command[Any] | None
        if _began(question, before) and self._may_resume(before):
            if before["phase"] == "idle":
                return await self._finish(question, before, TurnContext(), prune)
            given = None
        elif question.decision is None:
            given = State(question=question)
            if is_between_turns(before):  # LangGraph would take a whole step to find that out
                given = Command(update=given, goto="prepare")
        elif _pause_id(before) == question.decision.pause and self._may_resume(before):
            given = Command(resume={"id": question.id, "yes": question.decision.yes})
        else:
            return Answer.failure(notices.NOT_WAITING(question.language), question.language)
        saver = TurnSaver(self._saver, saved, fence)
        config["configurable"][CONFIG_KEY_CHECKPOINTER] = saver
        context = replace(context or TurnContext())
        with agent_span(question.thread_id):
            async with aclosing(saver):
                after = await self.graph.ainvoke(
                    given, config, context=context, durability="sync", output_keys=["answer"]
                )
        return await self._finish(question, cast(State, after), context, prune)

    async def _finish(
        self, question: Question, state: State, context: TurnContext, prune: bool
    ) -> Answer:
        if prune:
            await self.prune(question.thread_id)
        answer = await state["answer"].with_rows(self._results, context.results)
        if len(answer.results) < len(answer.result_ids):  # newer results took up the whole budget
            text = f"{answer.text}\n\n{_ROWS_DROPPED(answer.language)}"
            return answer.model_copy(update={"text": text})
        return answer

    async def run_unsaved(self, question: Question, context: TurnContext) -> State:
        """Runs a turn outside any thread, until it would answer or pause."""
        config: RunnableConfig = {
            "configurable": {"chat_thread": ""},
            "recursion_limit": _RECURSION_LIMIT,
        }
        run = self._unsaved.ainvoke(
            State(question=question), config, context=replace(context), interrupt_before=_ENDINGS
        )
        # Called from a node, it would otherwise count as a subgraph and stop that node's turn.
        return cast(State, await asyncio.create_task(run, context=context_with_only_the_span()))

    @cached_property
    def _unsaved(self) -> Graph:
        return self.graph.copy({"checkpointer": None})

    async def is_paused(self, thread_id: str) -> bool:
        saved = await self._saver.aget_tuple({"configurable": {"thread_id": storage_id(thread_id)}})
        return saved is not None and _pause_id(_state(decode_checkpoint(saved))) is not None

    async def prune(self, thread_id: str) -> None:
        """Deletes all but the thread's latest checkpoint."""
        await self._saver.aprune([storage_id(thread_id)])

    async def forget(self, thread_id: str) -> None:
        await self._saver.adelete_thread(storage_id(thread_id))

    def _may_resume(self, state: State) -> bool:
        """False if the turn began under wider rights: it may hold what is now hidden."""
        return self._rights.covers(state.get("history", History()).rights)


def _state(saved: CheckpointTuple | None) -> State:
    return cast(State, saved.checkpoint["channel_values"] if saved else {})


def _began(question: Question, state: State) -> bool:
    return "question" in state and question.id in (state["question"].id, state.get("decided"))


def _pause_id(state: State) -> str | None:
    """The id of the pause that still waits for a yes or a no, if there is one."""
    if state.get("phase") != "paused":
        return None
    pause = state["answer"].pause
    return pause.id if pause and time.time() < pause.until else None
