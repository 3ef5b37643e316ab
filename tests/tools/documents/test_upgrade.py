"""An index is read again after the readers change."""

import asyncio

import pytest

from tests.support.service import until
from tests.support.stored import DATA
from tests.tools.documents.support import write
from tools.documents import readers

RAISED = (DATA / "faults" / "pdf_raised.pdf").read_bytes()


@pytest.fixture
async def old(open_library, tmp_path, monkeypatch):
    """A folder as release 0.1.0 indexed it: its readers' version, and its misreading."""
    folder = write(tmp_path / "old", {"rules/travel.pdf": RAISED})
    misread = readers.Document([readers.Passage("The travel limit is $5001 a trip.", "page 1")], [])
    with monkeypatch.context() as patch:
        patch.setattr(readers, "VERSION", "6")
        patch.setattr(readers, "read", lambda *_, **__: misread)
        await open_library().refresh(folder, print)
    return folder


async def limit(library):
    hit = (await library.search("travel limit"))[0]
    assert hit.file == "rules/travel.pdf"
    return hit.text.split()[4]


async def test_a_service_reads_it_again_while_it_stays_searchable(old, open_library, api):
    embedding, go_on = asyncio.Event(), asyncio.Event()

    async def hold(texts):
        if any("$500^1" in text for text in texts):
            embedding.set()
            await go_on.wait()

    async def is_current():
        return await other.count_outdated() == 0

    api.before, other = hold, open_library()
    write(old, {"never indexed.txt": "A draft."})
    service = asyncio.create_task(open_library().keep_fresh(None))
    try:
        await asyncio.wait_for(embedding.wait(), 60)
        assert await limit(other) == "$5001"
        go_on.set()
        await until(is_current)
    finally:
        service.cancel()
        await asyncio.wait([service])
    assert await limit(other) == "$500^1"
    summary = await other.refresh(old, print)
    assert (summary.added, summary.changed, summary.unchanged) == (1, 0, 1)


async def test_indexing_any_folder_reads_it_again(old, library, docs):
    assert (await library.refresh(docs, print)).changed == 1
    assert await limit(library) == "$500^1"


async def test_a_file_that_has_changed_waits_for_its_own_folder(old, library, docs):
    write(old, {"rules/travel.pdf": RAISED.replace(b"$500", b"$700")})
    assert str(old) in (await library.refresh(docs, print)).warnings[0]
    assert await limit(library) == "$5001"
    await library.refresh(old, print)
    assert await limit(library) == "$700^1"
