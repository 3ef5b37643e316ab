"""What an evaluation measures: DocMind's real graph, or anything else that answers like it."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import NamedTuple, Protocol

from config.settings import Settings
from docmind.app.wiring import open_services
from docmind.evaluation.gold import GoldRunner
from docmind.storage.redis_store import Store
from graph.answer import Answer
from graph.question import Decision, Question
from tools.results import ResultStore
from tools.sql.sources import Sources


class Answerer(Protocol):
    """Anything that answers questions in threads."""

    async def answer(self, question: Question) -> Answer: ...

    async def forget(self, thread_id: str) -> None: ...


class Subject(NamedTuple):
    """An answerer, and the sources on which the gold queries run."""

    answerer: Answerer
    sources: Sources
    knowledge: str = ""  # as in CaseResult

    def queries(self, source: str | None) -> GoldRunner:
        """Raises Refused for a source that the answerer does not have."""
        return GoldRunner(self.sources.database(source).source)


class _Product:
    """The agent, leaving no rows behind when its thread is forgotten."""

    def __init__(self, agent: Answerer, results: ResultStore) -> None:
        self._agent = agent
        self._results = results
        self._kept: dict[str, list[str]] = {}

    async def answer(self, question: Question) -> Answer:
        answer = await self._agent.answer(question)
        while answer.pause:  # whoever wrote the case means its query to run
            decision = Decision(pause=answer.pause.id, yes=True)
            changes = {"id": f"decision:{decision.pause}", "decision": decision}
            answer = await self._agent.answer(question.model_copy(update=changes))
        self._kept.setdefault(question.thread_id, []).extend(answer.result_ids)
        return answer

    async def forget(self, thread_id: str) -> None:
        await self._agent.forget(thread_id)
        await self._results.delete(self._kept.pop(thread_id, []))


@asynccontextmanager
async def open_product(
    settings: Settings, store: Store, profile: str | None = None
) -> AsyncIterator[Subject]:
    # A run measures one state of docmind.toml, so an edit in the middle of it does not apply.
    settings = settings.model_copy(update={"file_origin": None})
    async with open_services(settings, store) as services:
        results = ResultStore(store.redis, settings.result_seconds)
        profile_agent = services.responder.agents[services.local_profile(profile)]
        known = await profile_agent.prompt_builder.knowledge.digest()
        yield Subject(
            _Product(profile_agent.agent, results), profile_agent.resources.sources, known
        )


def behaviour(settings: Settings) -> str:
    """A JSON fingerprint of the settings that affect answers, without any address."""
    names = {"llm_context_tokens", "llm_fallback_model", "docmind_max_steps", "docmind_tools"}
    names |= {"sql_max_rows", "sql_max_bytes", "sql_timeout_seconds", "file"}
    model = settings.endpoint and [settings.endpoint.model, settings.endpoint.extra_body]
    chosen = settings.model_dump(include=names)
    return json.dumps([version("docmind"), model, chosen], sort_keys=True, default=_plain)


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
