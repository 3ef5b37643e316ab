"""The doctor's checks of what is optional: documents, web search and users' own tools."""

import asyncio
from typing import NoReturn

from config.checks import Check
from config.errors import SetupError
from config.settings import Settings
from tools.documents.index.folder_listing import walk
from tools.documents.library import Library
from tools.registry import reserved_names
from tools.user_tools.loading import own_tools


async def tool_checks(settings: Settings) -> list[Check]:
    # A search would spend a credit.
    web = "SERPER_API_KEY is set (not tried)" if settings.serper_api_key else "off"
    checks = [await _documents(settings), await _embeddings(settings)]
    return [*checks, Check(name="Web search", found=web), *_own_tools(settings)]


async def _documents(settings: Settings) -> Check:
    name, folder = "Documents", settings.docs_dir
    try:
        listing = await asyncio.to_thread(walk, folder) if folder else None
    except SetupError as error:
        return Check(name=name, found="DOCS_DIR cannot be read", fix=str(error))
    library = Library(settings)
    try:
        filled = await library.exists() and await library.has_documents(None)
        index = "an index exists" if filled else "none are indexed"
    except SetupError as error:
        return Check(name=name, found="the index cannot be used", fix=str(error))
    finally:
        await library.close()
    if listing is None:
        return Check(name=name, found=f"{index}; DOCS_DIR is not set")
    fix = None
    if listing.closed:
        fix = f"Check the permissions of {next(iter(listing.closed))}."
    elif not listing.sources:
        fix = "Put documents in it: docs/documents.md lists the kinds."
    found = f"{len(listing.sources):,} in DOCS_DIR; {index}"
    return Check(name=name, found=found, fix=fix, warning=True)


async def _embeddings(settings: Settings) -> Check:
    name = "Embeddings"
    if not settings.docmind_embeddings:
        return Check(name=name, found="off, so documents are searched by keywords only")
    if not (settings.embeddings_model or settings.docs_dir):
        return Check(name=name, found="a local model, fetched on first use (not tried)")
    from tools.documents.embeddings.embedder import Embedder
    from tools.documents.embeddings.model import EmbeddingsUnavailable

    def refuse_download(_: str) -> NoReturn:
        raise EmbeddingsUnavailable(
            "The model is not downloaded yet. `docmind index FOLDER` fetches it."
        )

    embedder = Embedder(settings)
    try:
        return Check(name=name, found=f"{(await embedder.space(refuse_download)).model} works")
    except EmbeddingsUnavailable as error:
        return Check(name=name, found="keywords only, for now", fix=str(error), warning=True)
    finally:
        await embedder.close()


def _own_tools(settings: Settings) -> list[Check]:
    try:
        names = ", ".join(tool.name for tool in own_tools(settings, taken=reserved_names()))
    except SetupError as error:
        return [Check(name="Your tools", found="cannot be loaded", fix=str(error))]
    return [Check(name="Your tools", found=names)] if names else []
