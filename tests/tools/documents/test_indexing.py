import asyncio
import json
import os
import shutil
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from config.errors import SetupError
from tests.support.service import until
from tests.tools.documents.support import HANDBOOK, KEY, write
from tools.documents import readers
from tools.documents.index.location import FORMAT


async def files(library):
    return sorted({hit.file for hit in await library.search("anything", limit=100)})


@asynccontextmanager
async def kept_fresh(library, folder):
    task = asyncio.create_task(library.keep_fresh(folder))
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


@pytest.fixture
def read(monkeypatch):
    names, real = [], readers.read
    monkeypatch.setattr(readers, "read", lambda p, **kw: names.append(p.name) or real(p, **kw))
    return names


async def test_only_what_changed_is_read_and_embedded(library, docs, api, read):
    write(docs, {"hr/leave.md": "# Old\n\nUnaltered rule.\n\n# Leave\n\nTwenty days."})
    await library.refresh(docs, print)
    read.clear()
    write(docs, {"hr/leave.md": "# Old\n\nUnaltered rule.\n\n# Leave\n\nThirty days."})
    write(docs, {"new.txt": "Parking is free."})
    (docs / "hr/travel.txt").unlink()
    (docs / "it/网络.txt").touch()

    summary = await library.refresh(docs, print)

    assert sorted(read) == ["leave.md", "new.txt"]
    assert api.saw("Unaltered") == api.saw("访客") == 1
    assert (summary.added, summary.changed, summary.unchanged, summary.removed) == (1, 1, 1, 1)
    hits = await library.search("days", limit=100)
    assert len(hits) == summary.passages == 4
    assert "Thirty" in hits[0].text
    assert not any(hit.keywords_only for hit in hits)


async def test_an_edit_that_keeps_size_and_date_is_noticed(library, docs):
    await library.refresh(docs, print)
    path = docs / "hr/travel.txt"
    before = path.stat()
    path.write_text("Expenses are repaid nightly.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    await library.refresh(docs, print)
    assert "nightly" in (await library.search("expenses"))[0].text


async def test_unreadable_files_are_named_each_time_and_read_once(open_library, docs, read):
    write(
        docs, {"bad.pdf": b"%PDF-1.4 cut", "big.txt": "word " * 400, "~$a.docx": "x", "a.exe": "x"}
    )
    library = open_library(DOCMIND_MAX_FILE_MB="0.001")
    for _ in range(2):
        summary = await library.refresh(docs, print)
        assert sorted(summary.unreadable) == ["bad.pdf", "big.txt"]
        assert "size limit" in summary.unreadable["big.txt"]
    assert read.count("bad.pdf") == 1
    assert await files(library) == sorted(HANDBOOK)
    assert list((await open_library().refresh(docs, print)).unreadable) == ["bad.pdf"]


async def test_folders_keep_out_of_each_others_way(library, docs, tmp_path):
    other = write(tmp_path / "docs2", {"hr/travel.txt": "Trains only."})
    for folder in (docs, other, docs / "hr", docs):
        summary = await library.refresh(folder, print)
    assert summary.passages == 4
    assert await files(library) == sorted(HANDBOOK)

    assert (await library.remove(docs, print)).removed == 3
    assert [hit.text for hit in await library.search("expenses")] == ["Trains only."]
    (other / "hr/travel.txt").unlink()
    await library.refresh(other, print)
    assert not await library.has_documents(None)


async def test_odd_names_and_links(library, tmp_path):
    names = ['it\'s "a" 100%.txt', "two\nlines.TXT", "[x], y.md", "..data/mounted.txt"]
    docs = write(tmp_path / "odd", dict.fromkeys(names, "Text."))
    write(docs, {os.fsdecode("报告.txt".encode("gbk")): "Text."})
    write(tmp_path, {"secret.txt": "Secret."})
    for link, target in {
        "loop": ".",
        "self.txt": "self.txt",
        "dangling.txt": "nowhere",
        "mounted.txt": "..data/mounted.txt",
        "out.txt": "../secret.txt",
    }.items():
        (docs / link).symlink_to(target)
    os.mkfifo(docs / "pipe.txt")

    summary = await library.refresh(docs, print)

    assert await files(library) == sorted([*names[:3], "mounted.txt", "报告.txt"])
    assert list(summary.unreadable) == ["out.txt"]
    assert (await library.refresh(docs, print)).unchanged == 5


async def test_a_missing_folder_keeps_its_files(library, docs):
    await library.refresh(docs, print)
    shutil.rmtree(docs)
    with pytest.raises(SetupError, match="cannot be indexed"):
        await library.refresh(docs, print)
    assert await files(library) == sorted(HANDBOOK)


async def test_an_empty_mount_point_keeps_its_files(library, docs, monkeypatch):
    from tools.documents.index import folder_listing

    real = folder_listing.SourceFile
    monkeypatch.setattr(
        folder_listing, "SourceFile", lambda *fields: real(*fields)._replace(device=-1)
    )
    await library.refresh(docs, print)
    shutil.rmtree(docs)
    docs.mkdir()
    assert "mounted" in (await library.refresh(docs, print)).warnings[0]
    assert await files(library) == sorted(HANDBOOK)


async def test_runs_at_once_do_the_work_once(open_library, docs, read):
    summaries = await asyncio.gather(*(open_library().refresh(docs, print) for _ in range(3)))
    assert [each.passages for each in summaries] == [3, 3, 3]
    assert len(read) == 3


@pytest.mark.parametrize("change", ["name", "weights", "size"])
async def test_another_model_is_noticed(open_library, docs, tmp_path, api, read, told, change):
    other = write(tmp_path / "other", {"a.txt": "Parking is free."})
    for folder in (docs, other):
        await open_library().refresh(folder, print)
    api.seed += change == "weights"
    api.dimensions += change == "size"
    library = open_library(**({"EMBEDDINGS_MODEL": "newer"} if change == "name" else {}))
    assert all("has changed" in hit.keywords_only for hit in await library.search("假期"))

    await library.refresh(other, told.append)

    assert any("has changed" in line for line in told)
    assert len(read) == 4
    hits = await library.search("假期")
    assert hits[0].file == "hr/leave.md"
    assert not any(hit.keywords_only for hit in hits)


async def test_embeddings_are_made_up_for_after_an_outage(open_library, docs, api):
    summary = await open_library(DOCMIND_EMBEDDINGS="off").refresh(docs, print)
    assert "keywords only" in "".join(summary.lines())
    assert api.texts == []
    assert (await open_library().search("vacations"))[0].keywords_only
    await open_library().refresh(docs, print)

    write(docs, {"new.txt": "Parking is free."})
    summary = await open_library(EMBEDDINGS_API_KEY="sk-wrong-key").refresh(docs, print)
    assert "EMBEDDINGS_API_KEY" in summary.keywords_only
    assert "sk-wrong-key" not in summary.keywords_only and KEY not in summary.keywords_only
    library = open_library()
    assert (await library.search("假期"))[0].file == "hr/leave.md"  # its vector was kept
    hit = (await library.search("where is parking"))[0]
    assert (hit.file, bool(hit.keywords_only)) == ("new.txt", True)

    await library.refresh(docs, print)
    assert not (await library.search("parking"))[0].keywords_only
    assert api.saw("vacation days") == 1


async def test_a_passage_too_long_for_the_api_is_embedded_in_parts(library, docs, api):
    api.longest = 300
    write(docs, {"long.txt": "filler " * 100 + "ending"})
    assert (await library.refresh(docs, print)).keywords_only is None
    assert api.saw("ending") == 1


async def test_an_api_on_this_machine_is_reached_without_the_proxy(library, docs, monkeypatch):
    async with TestServer(web.Application(), host="127.0.0.1") as proxy:
        monkeypatch.setenv("http_proxy", str(proxy.make_url("")))
        monkeypatch.setenv("no_proxy", "")
        assert (await library.refresh(docs, print)).keywords_only is None


async def test_a_kill_while_the_table_is_created_is_harmless(library, docs, tmp_path):
    write(
        tmp_path / "home/index/passages.lance", {"_transactions/0-a.txn": "", "_versions/.tmp": ""}
    )
    assert (await library.refresh(docs, print)).passages == 3


async def test_a_newer_format_is_refused_untouched(library, docs, tmp_path):
    await library.refresh(docs, print)
    index = tmp_path / "home/index"
    assert json.loads((index / "index.json").read_text())["format"] == FORMAT
    write(index, {"index.json": json.dumps({"format": FORMAT + 1}), "threads/a/b": ""})
    os.utime(index / "threads/a", (1, 1))  # in today's format it would have expired
    before = {path: path.stat().st_mtime_ns for path in index.rglob("*")}
    for attempt in (
        lambda: library.refresh(docs, print),
        lambda: library.remove(docs, print),
        lambda: library.search("days"),
        lambda: library.attach("t", "a.txt", b"Text.", 60),
    ):
        with pytest.raises(SetupError, match="newer DocMind"):
            await attempt()
    assert {path: path.stat().st_mtime_ns for path in index.rglob("*")} == before


async def test_a_reader_follows_an_index_that_was_built_anew(open_library, docs, tmp_path):
    reader = open_library()
    await open_library().refresh(docs, print)
    assert await files(reader) == sorted(HANDBOOK)
    shutil.rmtree(tmp_path / "home")
    await open_library().refresh(write(tmp_path / "other", {"a.txt": "Parking."}), print)
    assert await files(reader) == ["a.txt"]


async def test_searches_go_on_while_another_process_writes(open_library, docs):
    reader, writer = open_library(), open_library()
    await writer.refresh(docs, print)

    async def edit():
        for number in range(4):
            await writer.refresh(write(docs, {"hr/travel.txt": f"Expenses: rule {number}."}), print)

    editing = asyncio.create_task(edit())
    while not editing.done():
        assert sorted(hit.file for hit in await reader.search("expenses")) == sorted(HANDBOOK)
    await editing
    assert "rule 3" in (await reader.search("expenses"))[0].text


async def test_workers_keep_a_folder_fresh_in_turn(open_library, tmp_path, read, caplog):
    first, second = (open_library(DOCMIND_REFRESH_SECONDS="0.05") for _ in range(2))
    docs = tmp_path / "later"

    async def holds(*names):
        return await files(second) == list(names)

    async with kept_fresh(first, docs) as leader:
        await until(lambda: "cannot be indexed" in caplog.text)
        async with kept_fresh(second, docs):
            write(tmp_path / "staged", {"a.txt": "Apples."}).rename(docs)
            await until(lambda: holds("a.txt"))
            leader.cancel()
            (docs / "a.txt").rename(docs / "b.txt")
            await until(lambda: holds("b.txt"))
    assert read == ["a.txt", "b.txt"]


async def test_a_file_whose_reader_was_stopped_is_tried_again(library, docs, tmp_path, monkeypatch):
    python = write(tmp_path, {"python": "#!/bin/sh\nkill -TERM $$\n"}) / "python"
    python.chmod(0o700)
    write(docs, {"a.pdf": "%PDF-1.4 cut short"})
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", str(python))
        summary = await library.refresh(docs, print)
    assert summary.added == 0 and "stopped" in summary.unreadable["a.pdf"]
    assert "damaged" in (await library.refresh(docs, print)).unreadable["a.pdf"]


async def test_a_file_is_read_once_its_missing_reader_is_back(library, tmp_path, monkeypatch):
    docs = write(tmp_path / "sheets", {"a.xls": b"\x09\x00\x00\x00"})
    broken = write(tmp_path / "broken", {"xlrd.py": "raise ImportError('no xlrd')"})
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(broken))
        assert "Install" in (await library.refresh(docs, print)).unreadable["a.xls"]
    assert "damaged" in (await library.refresh(docs, print)).unreadable["a.xls"]


async def test_a_folder_that_goes_missing_again_is_reported_again(open_library, docs, told, caplog):
    away = docs.rename(docs.with_name("away"))
    async with kept_fresh(open_library(DOCMIND_REFRESH_SECONDS="0.05"), docs):
        await until(lambda: "cannot be indexed" in caplog.text)
        away.rename(docs)
        await until(lambda: any("3 added" in line for line in told))
        docs.rename(away)
        await until(lambda: caplog.text.count("cannot be indexed") == 2)
