import asyncio
import json

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.service import run, spawned
from tests.tools.documents.support import HANDBOOK, EmbeddingsApi, write


async def test_index_survives_a_kill_and_search_answers_each_line(tmp_path):
    docs = write(tmp_path / "docs", HANDBOOK | {"bad.pdf": b"%PDF-1.4 cut"})
    # The first is enough for a commit of its own, so the kill comes between two.
    write(docs, {"a.md": "".join(f"# 第{n}章\n\n第{n}号\n\n" for n in range(2000))})
    reached = asyncio.Event()

    async def stall(texts):
        if any("vacation" in text for text in texts):
            reached.set()
            await process.wait()

    async with EmbeddingsApi() as api:
        env = {"DOCMIND_HOME": str(tmp_path / "home"), **api.env}
        api.before, api.dimensions = stall, 64
        async with spawned(env, "index", str(docs)) as process:
            await reached.wait()
        api.before = None

        indexed = await run(env, "index", str(docs))
        assert indexed.code == 0
        assert "3 added" in indexed.out and "1 unchanged" in indexed.out and "2,003" in indexed.out
        assert "] hr/leave.md" in indexed.err
        assert "Not indexed: bad.pdf. It is damaged" in indexed.err

        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        async with spawned(env, "search", "--json", **pipes) as search:
            replies = []
            for query in ("假期", "", "exit"):  # each reply comes before the next line is sent
                search.stdin.write(f"{query}\n".encode())
                replies.append(json.loads(await search.stdout.readline())["hits"])
            assert await search.communicate(b"") == (b"", None)
            assert (search.returncode, search.log()) == (0, "")
    assert [len(hits) for hits in replies] == [5, 0, 5]
    assert replies[0][0].keys() == {"file", "place", "text"}
    assert (replies[0][0]["file"], replies[0][0]["place"]) == ("hr/leave.md", "Leave")


async def test_without_the_model_hub_keywords_work_and_it_says_so(tmp_path):
    docs = write(tmp_path / "docs", HANDBOOK)
    async with TestServer(web.Application()) as hub:  # it has nothing
        env = {
            "DOCMIND_HOME": str(tmp_path / "home"),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": str(hub.make_url("")),
        }
        indexed = await run(env, "index", str(docs))
        found = await run(env, "search", "vacation", "days")
    assert (indexed.code, found.code) == (0, 0)
    assert indexed.err.index("Downloading") < indexed.err.index("could not be downloaded")
    assert "keywords only" in indexed.err and "keywords only" in found.err
    assert found.out.startswith("[hr/leave.md, Leave]\n")


async def test_a_missing_folder_and_an_empty_index_are_explained(tmp_path):
    env = {"DOCMIND_HOME": str(tmp_path / "home")}
    indexed = await run(env, "index", str(tmp_path / "nowhere"))
    assert indexed.code == 2 and "nowhere cannot be indexed" in indexed.err
    found = await run(env, "search", "--json", "anything")
    assert found.lines == [{"hits": []}] and "docmind index FOLDER" in found.err
