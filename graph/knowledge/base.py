"""One profile's knowledge, as the graph asks for it."""

import hashlib
import logging
from collections.abc import Sequence
from typing import NamedTuple

from redis.asyncio import Redis

from config.file import ConfigFile
from config.reloading import Reloading
from config.settings import Settings
from graph.context.history import tokens
from graph.context.question_matching import wording_of, words_of
from graph.knowledge.notes import Note, NoteStore
from graph.knowledge.search import SemanticIndex, keyword_scores
from graph.knowledge.standing import KnowledgeEntry, Standing, standing
from graph.knowledge.verified import VerifiedQuery, VerifiedStore
from graph.knowledge.visibility import Visibility

log = logging.getLogger(__name__)

_WITHHELD = (
    "%d instructions, terms or notes name something hidden from the profile %s, and are left out "
    "there. `docmind doctor` lists them."
)
_SHARE = 0.25  # of the prompt, for the stable start
_MOST_FOUND = 90  # a small prompt has room for fewer
_SUREST = 3  # of those, how many also guide the choice of tables
_BY_SCORE_ALONE = 15
_KEYWORD_WEIGHT = 0.01  # a word that only one text has is worth about 0.06 of closeness
_MOST_EXAMPLES = 3
_LEAST_OVERLAP = 0.34
_LEAST_CLOSENESS = 0.6


class Relevant(NamedTuple):
    """What goes with one question, beyond the prompt's stable start."""

    likely: Sequence[str] = ()  # the lines of the terms that it names, and of the best matches
    possible: Sequence[str] = ()  # those of further matches, best first
    examples: Sequence[VerifiedQuery] = ()
    exact: VerifiedQuery | None = None  # the question is this one, word for word


class Knowledge:
    """The instructions, glossary, notes and verified queries that one profile is given."""

    def __init__(
        self,
        settings: Settings,
        file: Reloading[ConfigFile],
        redis: Redis,
        profile: str,
        visibility: Visibility,
        index: SemanticIndex,
    ) -> None:
        self.file = file
        self.profile = profile
        self.notes = NoteStore(redis, profile)
        self.visibility = visibility
        self._redis = redis
        self._index = index if settings.docmind_embeddings else None
        self._embeddings_set_up = bool(settings.embeddings_model or settings.docs_dir)
        self._room = int(settings.llm_context_tokens * _SHARE)
        self._made_from: object = None
        self.latest = Standing()  # what `standing` last returned

    async def verified(self) -> VerifiedStore:
        return VerifiedStore(await self.file.current(), self._redis, self.profile)

    async def readable_notes(self) -> list[Note]:
        """The notes that apply, without those that name something hidden."""
        hidden, notes = await self.visibility.hidden(), await self.notes.notes()
        return [each for each in notes if hidden is not None and not hidden.in_prose(each.text)]

    async def standing(self) -> Standing:
        file, notes = await self.file.current(), await self.notes.notes()
        if not (notes or file.glossary or file.instructions_for(self.profile)):
            self.latest, self._made_from = Standing(), None
            return self.latest
        hidden = await self.visibility.hidden()
        if (file, notes, hidden) != self._made_from:
            self.latest = standing(file, self.profile, notes, hidden, self._room)
            self._made_from = (file, notes, hidden)
            if self.latest.withheld:
                log.warning(_WITHHELD, len(self.latest.withheld), self.profile or "(none)")
        return self.latest

    async def relevant(
        self, question: str, known: Standing, *, with_queries: bool, with_exact: bool
    ) -> Relevant:
        """Without `with_exact`, a verified query of these very words is left out altogether."""
        verified = await (await self.verified()).all() if with_queries else {}
        exact = verified.pop(wording_of(question), None)
        runs = exact is not None and await self.visibility.would_run(exact.query)
        # Where nothing is hidden, a broken one is tried, so that the model reads its error.
        if not with_exact or (self.visibility.narrows and not runs):
            exact, runs = None, False
        terms = known.terms_in(question)
        named = [each.line for each in (*terms, *known.notes_on(terms))]
        # A query that runs needs no model, so it does not wait for embeddings.
        index = None if runs else await self._index_for(known, list(verified.values()))
        found = [each for each in await _best(question, known.rest, index) if each not in named]
        examples = await self._examples(question, list(verified.values()), index)
        return Relevant(
            likely=[*named, *found[:_SUREST]],
            possible=found[_SUREST:],
            examples=[exact, *examples][:_MOST_EXAMPLES] if exact and runs else examples,
            exact=exact,
        )

    async def digest(self) -> str:
        """Changes with anything that the model could be told, and not with who taught it."""
        known, verified = await self.standing(), await (await self.verified()).all()
        queries = sorted(f"{key} {each.query.model_dump_json()}" for key, each in verified.items())
        whole = "\0".join([known.text, *(each.line for each in known.rest), *queries])
        return hashlib.sha256(whole.encode(errors="replace")).hexdigest()[:12]

    async def prepare(self) -> None:
        """Embeds what a question would need, so that the first one need not wait for it."""
        if not self._index:
            return
        known, verified = await self.standing(), [*(await (await self.verified()).all()).values()]
        if index := await self._index_for(known, verified):
            texts = [text for each in known.rest for text in _texts(each)]
            await index.prepare([*texts, *(each.question for each in verified)])

    async def _index_for(
        self, known: Standing, verified: Sequence[VerifiedQuery]
    ) -> SemanticIndex | None:
        """None where words will do. A few verified queries are not worth downloading a model."""
        if not (self._index and (known.rest or verified)):
            return None
        size = sum(tokens(each.question + each.sql) for each in verified)
        if known.rest or size > self._room or self._embeddings_set_up:
            return self._index
        return self._index if await self._index.serves_documents() else None

    async def _examples(
        self, question: str, verified: list[VerifiedQuery], index: SemanticIndex | None
    ) -> list[VerifiedQuery]:
        if not verified:
            return []
        asked, questions = set(words_of(question)), [each.question for each in verified]
        near = (index and await index.closeness(question, questions)) or [0.0] * len(verified)
        overlaps = (_overlap(asked, set(words_of(each))) for each in questions)
        scored = sorted(
            (-overlap - close, each.question, each)
            for each, overlap, close in zip(verified, overlaps, near, strict=True)
            if overlap >= _LEAST_OVERLAP or close >= _LEAST_CLOSENESS
        )
        best = (each for *_, each in scored[: 3 * _MOST_EXAMPLES])
        return [each for each in best if await self.visibility.would_run(each.query)][
            :_MOST_EXAMPLES
        ]


async def _best(
    question: str, facts: Sequence[KnowledgeEntry], index: SemanticIndex | None
) -> list[str]:
    if not (facts and question.strip()):
        return []
    by_words = keyword_scores(question, [each.line for each in facts])
    texts = [text for each in facts for text in _texts(each)]
    near = index and await index.closeness(question, texts)
    closeness = dict(zip(texts, near, strict=True)) if near else {}
    scores = {
        fact.line: max(closeness.get(text, 0) for text in _texts(fact)) + _KEYWORD_WEIGHT * words
        for fact, words in zip(facts, by_words, strict=True)
        if near or words
    }
    if index and near:
        return index.varied(scores, _BY_SCORE_ALONE, _MOST_FOUND)
    return sorted(scores, key=lambda line: -scores[line])[:_MOST_FOUND]


def _texts(fact: KnowledgeEntry) -> list[str]:
    """A question may paraphrase a term's name as well as its definition."""
    return [*fact.names, fact.line]


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
