"""Keeps an answer's citations to the passages and pages that were really retrieved.

Only a reference itself is ever taken out, never the sentence around it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from config.messages import translate
from graph.context.history import History
from graph.grounding import file_references
from graph.grounding.file_references import EXTENSION, GONE, URL
from graph.grounding.links import LinkCheck
from graph.grounding.passages import RetrievedPassage, passages_in, rested_on
from graph.state import State, turn_entries
from tools.registry import DOCUMENTS_TOOL, WEB_TOOL

_PARTS = rf"(?P<code>```.*?(?:```|\Z))|(?P<url>{URL})|(?P<extension>{EXTENSION})"


class Cited(NamedTuple):
    """An answer after its citations are checked, and the sources that it rests on."""

    text: str
    sources: tuple[str, ...]


def cited_in(text: str, state: State, history: History, schema: str = "") -> Cited:
    """The text without invented citations and links, and the retrieved sources that it rests on.

    `schema` is what the prompt said of the database, whose comments may hold links.
    """
    earlier = [entry for turn in reversed(history.turns) for entry in turn.entries]
    turn = turn_entries(state)
    passages = [
        *(passage for entry in turn for passage in passages_in(entry, fresh=True)),
        *(passage for entry in earlier for passage in passages_in(entry, fresh=False)),
    ]
    read = [each.text for each in earlier + turn if each.role != "assistant" and not each.failed]
    # The model knows a data file's name from the prompt, whenever the file was shared.
    read += [name for each in earlier + turn if each.evidence for name in each.evidence.sources]
    searched = any(step.tool in (DOCUMENTS_TOOL, WEB_TOOL) for step in state["steps"])
    seen = "\n".join([*history.summaries_without_sql, *read, schema])
    links = LinkCheck([each.source for each in passages if re.match(URL, each.source)], seen)
    check = _ReferenceCheck(passages, seen, searched or bool(passages))
    cleaned = file_references.without_gone(
        check.marked(links.marked(text)),
        translate(history.language, "[unconfirmed source removed]"),
        footnotes=check.is_footnote,
    )

    question = state["question"].text
    rows = "\n".join(each.text for each in turn if each.evidence and not each.evidence.quoted)
    sources = [*check.cited, *links.cited]
    for group in check.by_file_only.values():
        if not any(each.source in check.cited for each in group):
            named = [each._replace(fresh=True) for each in group]
            sources += rested_on(cleaned, named, question, "")
    return Cited(
        cleaned, tuple(dict.fromkeys(sources or rested_on(cleaned, passages, question, rows)))
    )


class _ReferenceCheck:
    """Checks references to files. `seen` is all that the model read, such as names in a row."""

    def __init__(self, passages: Sequence[RetrievedPassage], seen: str, searched: bool) -> None:
        self.cited: dict[str, None] = {}
        # The passages of each file that is cited without a page or heading that was retrieved.
        self.by_file_only: dict[str, list[RetrievedPassage]] = {}
        self._seen, self._searched = seen, searched
        self._seen_files = file_references.file_keys(seen)
        self._files: dict[str, list[RetrievedPassage]] = {}
        for each in passages:
            if re.match(URL, each.source):
                continue
            path = file_references.file_and_place(each.source)[0].lower()
            for name in {path, path.rpartition("/")[2]}:
                self._files.setdefault(name, []).append(each)
        # Exact copies of a source are matched first, since a file name may hold any character.
        exact = sorted((re.escape(f"[{each.source}]") for each in passages), key=len, reverse=True)
        self._parts = re.compile(
            f"(?P<exact>(?-i:{'|'.join(exact) or '(?!)'}))|{_PARTS}", re.DOTALL | re.IGNORECASE
        )

    def is_footnote(self, mark: str) -> bool:
        return self._searched and mark not in self._seen

    def marked(self, text: str) -> str:
        """The text, with GONE in the place of each invented reference."""
        pieces, at = list[str](), 0
        while found := self._parts.search(text, at):
            start, end, kept = found.start(), found.end(), found[0]
            if found["exact"]:
                self.cited[kept[1:-1]] = None
            elif found["extension"]:
                start, end, kept = self._file(text, at, end)
            pieces += [text[at:start], kept]
            at = end
        return "".join([*pieces, text[at:]])

    def _file(self, text: str, earliest: int, end: int) -> tuple[int, int, str]:
        """The extent of the reference whose extension ends at `end`, and what is kept of it."""
        file = file_references.file_ending(text, earliest, end, self._files)
        whole = text[file.start : file.end]
        if passages := self._files.get(file.name.lower()):
            places = {
                each.source: file_references.file_and_place(each.source)[1] for each in passages
            }
            meant = file_references.at_place(file.place, places) if file.place else []
            self.cited.update(dict.fromkeys(meant))
            if meant:
                return file.start, file.end, whole
            self.by_file_only[file.name.lower()] = passages
        elif file_references.file_key(file.name) not in self._seen_files:
            invented = file.cites or (self._searched and not file.suggested)
            return file.start, file.end, GONE if invented else whole
        return file.start, file.end, whole if whole in self._seen else file.without_place
