"""Opens a turn: resets the state, and builds the question's message."""

import time
from dataclasses import dataclass

from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from graph.answer import Step
from graph.context.history import History
from graph.context.knowledge import Knowledge
from graph.context.prompt_builder import PromptBuilder
from graph.context.prompts import question_message
from graph.language import language_of
from graph.state import State, TurnContext, Update
from tools.results import Query


@dataclass(frozen=True)
class Prepare:
    """The `prepare` node. It adds the glossary terms and verified queries that apply."""

    prompt_builder: PromptBuilder
    knowledge: Knowledge

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        started = time.monotonic()
        question = state["question"]
        history = state.get("history", History()).under(self.prompt_builder.rights)
        language = language_of(
            question.text, history.language if question.text else question.language
        )
        known = await self.prompt_builder.permitted(await self.knowledge.relevant(question.text))
        if question.has_material:  # the same words were verified without it
            known = known.without_exact()
        message = question_message(question, known, room=self.prompt_builder.budget // 6)
        verified = [Query(sql=known.exact.sql)] if known.exact else []
        step = Step(node="prepare", state="analyzing", seconds=time.monotonic() - started)
        return await runtime.context.record(
            step,
            history=history.model_copy(update={"language": language}),
            messages=Overwrite([message]),
            steps=Overwrite([step]),
            given_sql=list(question.rerun.to_run) if question.rerun else verified,
            parts=[],
            **{name: Overwrite([]) for name in ("held", "missed")},
            **dict.fromkeys(("nudge", "error", "notice", "marked", "decided")),
        )
