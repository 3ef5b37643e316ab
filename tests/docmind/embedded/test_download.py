"""Choosing and downloading the local model, with the hub's real client and a stand-in hub."""

import asyncio
import os
import shutil
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from config.errors import SetupError
from docmind.embedded.model.catalog import QWEN, SMOLLM
from docmind.embedded.model.download import download_best
from tests.support.servers import descendants

COMMIT, CONTENT = "c" * 40, b"w" * 1_100_000


@pytest.fixture
async def hub(monkeypatch, tmp_path):
    hub = SimpleNamespace(offers=[], asked=[], free=1e12, stall=None)

    async def serve(request):
        hub.asked.append(request.path)
        if not any(model.repository in request.path for model in hub.offers):
            return web.Response(status=403)
        if request.path.startswith("/api/"):
            return web.json_response({"id": "model", "sha": COMMIT})
        if hub.stall:
            hub.stall.set()
            await asyncio.Event().wait()
        return web.Response(body=CONTENT, headers={"ETag": '"e"', "X-Repo-Commit": COMMIT})

    app = web.Application()
    app.router.add_get("/{path:.*}", serve)
    async with TestServer(app) as server:
        monkeypatch.setenv("HF_ENDPOINT", str(server.make_url("")))
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=hub.free))
        yield hub


async def test_the_best_model_is_announced_and_then_downloaded(hub, tmp_path):
    hub.offers, lines = [QWEN, SMOLLM], []
    assert await download_best(tmp_path, lambda line: lines.append((line, len(hub.asked)))) is QWEN
    announcement, requests_before = lines[0]
    assert "Qwen3 4B Instruct (2.5 GB" in announcement
    assert requests_before == 0
    assert (tmp_path / QWEN.name / QWEN.files[0]).read_bytes() == CONTENT


async def test_a_refused_model_is_replaced_saying_so_and_not_asked_for_again(hub, tmp_path):
    hub.offers, lines = [SMOLLM], []
    assert await download_best(tmp_path, lines.append) is SMOLLM
    assert any("403" in line and "Falling back to SmolLM2" in line for line in lines)
    assert all((tmp_path / SMOLLM.name / name).exists() for name in SMOLLM.files)
    assert await download_best(tmp_path, print) is SMOLLM
    assert sum(QWEN.repository in path for path in hub.asked) == 1


async def test_with_no_model_to_be_had_the_error_says_what_to_do(hub, tmp_path):
    with pytest.raises(SetupError, match=r"(?s)Qwen3.*403.*SmolLM2.*403.*LLM_BASE_URL"):
        await download_best(tmp_path, print)


async def test_a_full_disk_is_found_before_any_download(hub, tmp_path):
    hub.free = 1e9
    with pytest.raises(SetupError, match=r"1\.0 GB free"):
        await download_best(tmp_path, print)
    assert not hub.asked


async def test_cancelling_ends_the_download(hub, tmp_path):
    hub.offers, hub.stall = [QWEN], asyncio.Event()
    before = set(descendants(os.getpid()))
    download = asyncio.create_task(download_best(tmp_path, print))
    await hub.stall.wait()
    started = set(descendants(os.getpid())) - before
    assert len(started) >= 2
    download.cancel()
    with pytest.raises(asyncio.CancelledError):
        await download
    assert not started & set(descendants(os.getpid()))
