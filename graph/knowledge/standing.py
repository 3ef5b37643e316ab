"""The knowledge that every prompt of a profile starts with, and what is left to be looked up."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from config.file import ConfigFile, Term
from graph.context.history import tokens
from graph.context.question_matching import wording_of, words_of
from graph.knowledge.notes import Note
from tools.registry import SQL_TOOL
from tools.sql.hidden_names import HiddenNames

_MOST_AMENDMENTS = 3

_INSTRUCTIONS = "This company's instructions:"
_GLOSSARY = "This company's glossary:"
_NOTES = "Notes that this company's admins have approved, by id. Follow them in every answer:"
_UNKNOWN = (
    "This company's own definitions and rules cannot be shown just now. Say in your answer that "
    "it does not take them into account."
)


class KnowledgeEntry(NamedTuple):
    """A glossary term or a note."""

    line: str  # as the model reads it
    text: str  # the definition, or the note
    names: tuple[str, ...] = ()  # a term and its synonyms

    @classmethod
    def of_term(cls, name: str, term: Term) -> "KnowledgeEntry":
        also = f" (also: {', '.join(term.also)})" if term.also else ""
        return cls(" ".join(f"{name}{also}: {term.means}".split()), term.means, (name, *term.also))

    @classmethod
    def of_note(cls, note: Note) -> "KnowledgeEntry":
        return cls(" ".join(f"Note {note.id}: {note.text}".split()), note.text)


class Standing(NamedTuple):
    """One profile's written knowledge, less what it may not be told."""

    text: str = ""  # for the prompt's stable start
    terms: tuple[KnowledgeEntry, ...] = ()  # the whole glossary
    rest: tuple[KnowledgeEntry, ...] = ()  # the terms and notes that `text` has no room for
    withheld: tuple[str, ...] = ()  # for the operator only: what names something hidden
    notes: tuple[KnowledgeEntry, ...] = ()  # all of them

    def terms_in(self, question: str) -> list[KnowledgeEntry]:
        """The terms that the question names, and those that their definitions name."""
        found: dict[KnowledgeEntry, None] = {}
        texts = [question]
        for text in texts:
            said, folded = set(words_of(text)), wording_of(text)
            for term in self.terms:
                if term not in found and any(_names(each, said, folded) for each in term.names):
                    found[term] = None
                    texts.append(term.text)
        return list(found)

    def notes_on(self, terms: Sequence[KnowledgeEntry]) -> list[KnowledgeEntry]:
        """The newest notes that name one of the terms, since they may amend its definition."""
        names = [name for term in terms for name in term.names]
        found = []
        for note in self.notes if names else ():
            said, folded = set(words_of(note.text)), wording_of(note.text)
            if any(_names(name, said, folded) for name in names):
                found.append(note)
        return found[-_MOST_AMENDMENTS:]


def standing(
    file: ConfigFile, profile: str, notes: Sequence[Note], hidden: HiddenNames | None, room: int
) -> Standing:
    """The instructions are always in the text. The rest shares the `room` that they leave."""
    written = file.instructions_for(profile)
    if hidden is None:
        return Standing(_UNKNOWN if written or file.glossary or notes else "")
    instructions, withheld = hidden.without(written)
    terms, rules = list[KnowledgeEntry](), list[KnowledgeEntry]()
    for name, term in file.glossary.items():
        fact = KnowledgeEntry.of_term(name, term)
        if hidden.in_definition(fact.text) or any(map(hidden.in_prose, fact.names)):
            withheld.append(fact.line)
        else:
            terms.append(fact)
    for fact in map(KnowledgeEntry.of_note, notes):
        if hidden.in_prose(fact.text):
            withheld.append(fact.line)
        else:
            rules.append(fact)

    # Definitions often name columns, so a profile that may not query gets only terms it asks about.
    listed = [] if SQL_TOOL in file.rights(profile).disabled_tools else terms
    room = max(room - tokens(instructions), room // 2)
    # A note often holds for every question, so no search would find it. Notes therefore come
    # before a large glossary. The oldest stay, so that a new one does not move the start.
    glossary = _size(listed)
    left = room - (glossary if glossary <= room // 2 else 0)
    kept = sum(total <= left for total in accumulate(_size([each]) for each in rules))
    whole = glossary + _size(rules[:kept]) <= room
    sections = {
        _INSTRUCTIONS: instructions,
        _GLOSSARY: "\n".join(each.line for each in listed) if whole else "",
        _NOTES: "\n".join(each.line for each in rules[:kept]),
    }
    text = "\n\n".join(f"{heading}\n{body}" for heading, body in sections.items() if body)
    rest = (*rules[kept:], *([] if whole else listed))
    return Standing(text, tuple(terms), rest, tuple(withheld), tuple(rules))


def _size(facts: Sequence[KnowledgeEntry]) -> int:
    return sum(tokens(each.line) - tokens("") + 1 for each in facts)


def _names(name: str, said: set[str], folded: str) -> bool:
    needed, wording = _parts(name)
    used = needed <= said if needed else wording in folded.split()
    return used or (not name.isascii() and wording in folded)


@lru_cache(20_000)
def _parts(name: str) -> tuple[frozenset[str], str]:
    return frozenset(words_of(name)), wording_of(name)
