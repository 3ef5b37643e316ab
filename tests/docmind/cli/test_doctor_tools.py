import sys

from docmind.cli.doctor.tools import tool_checks
from tests.support.service import settings_from
from tests.tools.documents.support import EmbeddingsApi


async def checks(tmp_path, **env):
    found = await tool_checks(settings_from({"DOCMIND_HOME": str(tmp_path / "home"), **env}))
    return {check.name: check for check in found}


async def test_nothing_optional_is_a_fault(tmp_path):
    assert not any(check.fix for check in (await checks(tmp_path)).values())


async def test_what_is_configured_is_tried(tmp_path):
    (tmp_path / "a.md").write_text("Text")
    async with EmbeddingsApi() as api:
        found = await checks(tmp_path, DOCS_DIR=str(tmp_path), SERPER_API_KEY="key", **api.env)
    assert not any(check.fix for check in found.values())
    assert "1 in DOCS_DIR" in found["Documents"].found and "works" in found["Embeddings"].found
    assert "is set" in found["Web search"].found


async def test_each_fault_has_its_fix_and_nothing_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("sys.path", list(sys.path))
    (config := tmp_path / "c.toml").write_text('tools = ["nowhere:x"]')
    found = await checks(tmp_path, DOCS_DIR=str(tmp_path / "gone"), DOCMIND_CONFIG=str(config))
    assert "Name a folder" in found["Documents"].fix and not found["Documents"].warning
    assert "not downloaded yet" in found["Embeddings"].fix and found["Embeddings"].warning
    assert "No module" in found["Your tools"].fix


async def test_an_index_that_cannot_be_used_is_a_fault(tmp_path):
    (tmp_path / "index.json").write_text('{"format": 99}')
    found = (await checks(tmp_path, DOCMIND_INDEX_DIR=str(tmp_path)))["Documents"]
    assert "newer DocMind" in found.fix and not found.warning
