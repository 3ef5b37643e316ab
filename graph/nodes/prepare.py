"""Opens a turn: resets the state, and builds the question's message."""

import time
from dataclasses import dataclass

from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from graph.answer import Step
from graph.context.history import History
from graph.context.prompt_builder import PromptBuilder
from graph.context.prompts import question_message
from graph.state import State, TurnContext, Update
from tools.registry import SQL_TOOL


@dataclass(frozen=True)
class Prepare:
    """The `prepare` node. It adds the terms, notes and verified queries that apply."""

    prompt_builder: PromptBuilder

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        started = time.monotonic()
        question = state["question"]
        history = state.get("history", History()).under(self.prompt_builder.rights)
        if "history" in state:  # it outlives the stored answers, which gave `thread_language`
            question = question.model_copy(update={"thread_language": history.language})
        background = await runtime.context.background(state, self.prompt_builder)
        known = await self.prompt_builder.knowledge.relevant(
            question.text,
            background.standing,
            with_queries=SQL_TOOL in self.prompt_builder.parameters and not question.rerun,
            with_exact=not question.has_material,  # the question was verified without such material
        )
        message = question_message(question, known, room=self.prompt_builder.budget // 6)
        verified = [known.exact.query] if known.exact else []
        step = Step(node="prepare", state="analyzing", seconds=time.monotonic() - started)
        return await runtime.context.record(
            step,
            history=history.model_copy(update={"language": question.language}),
            messages=Overwrite([message]),
            steps=Overwrite([step]),
            given_sql=list(question.rerun.to_run) if question.rerun else verified,
            parts=[],
            **{name: Overwrite([]) for name in ("held", "missed")},
            **dict.fromkeys(("nudge", "error", "notice", "marked", "note", "decided")),
        )
