import pytest

from tests.support.service import until
from tools.documents.readers import Unreadable

SECRET = b"Bonus pool: xylophone."


def on_disk(tmp_path):
    return list((tmp_path / "home/index/threads").rglob("*"))


async def texts(library, thread):
    return [hit.text for hit in await library.search("bonus", thread_id=thread, limit=50)]


async def test_a_file_is_found_in_its_thread_only(open_library, docs):
    library, other = open_library(), open_library()
    assert await library.attach("slack:C1:1.5", "pay.txt", SECRET, 60) == []
    assert await other.has_documents("slack:C1:1.5")
    assert not await other.has_documents("slack:C1:1.6")
    await library.refresh(docs, print)
    assert (await texts(other, "slack:C1:1.5"))[0] == SECRET.decode()
    assert len(await texts(other, "slack:C1:1.5")) == 4
    for thread in (None, "", "slack:c1:1.5", "slack:C1:1", "../threads"):
        assert SECRET.decode() not in await texts(other, thread)


async def test_a_vague_question_still_gets_the_threads_file(library, docs):
    await library.refresh(docs, print)
    await library.attach("t", "pay.txt", SECRET, 60)
    hits = await library.search("summarise it", thread_id="t", limit=1, globs=["hr/**"])
    assert [(hit.file, hit.relevant) for hit in hits] == [("pay.txt", True)]


async def test_attaching_again_changes_nothing_unless_the_file_did(library, api, tmp_path):
    name = "../../../it's.txt"
    for _ in range(2):
        await library.attach("t", name, SECRET, 60)
    assert api.saw("xylophone") == 1
    await library.attach("t", name, b"No bonus.", 60)
    hits = await library.search("bonus", thread_id="t")
    assert [(hit.file, hit.text) for hit in hits] == [(name, "No bonus.")]
    assert not list(tmp_path.rglob("it's.txt"))


async def test_an_unreadable_file_leaves_the_thread_as_it_was(library):
    with pytest.raises(Unreadable, match="damaged"):
        await library.attach("t", "a.pdf", b"%PDF-1.4 cut", 60)
    assert not await library.has_documents("t")


async def test_a_long_file_is_searchable_before_it_is_all_embedded(library, monkeypatch):
    monkeypatch.setattr("tools.documents.index.indexer._ATTACHMENT_SECONDS", 1e-9)
    content = "".join(f"# Part {n}\n\nAbout item{n}x.\n\n" for n in range(60))
    await library.attach("t", "long.md", content.encode(), 60)
    for number, embedded in ((0, True), (59, False)):
        hit = (await library.search(f"item{number}x", thread_id="t"))[0]
        assert (hit.place, not hit.keywords_only) == (f"Part {number}", embedded)


async def test_forget_deletes_from_the_disk(library, tmp_path):
    await library.attach("t", "pay.txt", SECRET, 60)
    assert on_disk(tmp_path)
    await library.forget("t")
    await library.touch("t", 60)
    assert await texts(library, "t") == on_disk(tmp_path) == []


async def test_expired_files_stay_gone_and_are_deleted(open_library, tmp_path):
    library = open_library()
    for thread in ("reused", "idle"):
        await library.attach(thread, "pay.txt", SECRET, 60)
        await library.touch(thread, 0)
        await library.touch(thread, 60)
        assert await texts(library, thread) == []
    await library.attach("reused", "new.txt", b"No bonus.", 60)
    assert await texts(library, "reused") == ["No bonus."]
    await library.touch("reused", 0)

    await open_library().has_documents(None)
    await until(lambda: not any((tmp_path / "home/index/threads").iterdir()))
