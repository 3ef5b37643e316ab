"""`docmind index` and `docmind search`: update and query the document index."""

import textwrap
from pathlib import Path

from bots.rendering.text import json_text, printable
from bots.terminal.reader import piped_lines
from docmind.cli.runner import report, start
from tools.documents.library import Library
from tools.documents.search.hits import Hit

_EMPTY = "No documents are indexed. Add some with `docmind index FOLDER`."
_OUTDATED = (
    "Some files were indexed by an earlier release, which may have misread them. "
    "`docmind index FOLDER` or `docmind serve` reads them again."
)


async def run_index(folder: Path, remove: bool) -> int:
    library = Library(start(), report)
    try:
        summary = await (library.remove if remove else library.refresh)(folder, report)
    finally:
        await library.close()
    *notes, counts = summary.lines()
    for line in notes:
        report(line)
    print(counts)
    return 0


async def run_search(query: str | None, as_json: bool, limit: int) -> int:
    library = Library(start(), report)
    told: set[str] = set()

    async def answer(query: str) -> None:
        hits = await library.search(query, limit=limit)
        for why in {hit.keywords_only for hit in hits if hit.keywords_only} - told:
            told.add(why)
            report(f"Searching by keywords only. {why}")
        print(_as_json(hits) if as_json else _as_text(hits), flush=True)

    try:
        if not await library.has_documents(None):
            report(_EMPTY)
        elif await library.count_outdated():
            report(_OUTDATED)
        if query is not None:
            await answer(query)
        else:
            async for line in piped_lines():  # `exit` is a query here, not a command
                if as_json or line.strip():
                    await answer(line)
    finally:
        await library.close()
    return 0


def _as_json(hits: list[Hit]) -> str:
    return json_text({"hits": [{"file": h.file, "place": h.place, "text": h.text} for h in hits]})


def _as_text(hits: list[Hit]) -> str:
    parts = [f"[{hit.citation}]\n{textwrap.indent(hit.text, '    ')}\n" for hit in hits]
    if not any(hit.relevant for hit in hits):
        parts.insert(
            0, "Nothing relevant was found." + (" The nearest passages:\n" if hits else "")
        )
    return printable("\n".join(parts))
