"""A platform is added by one line, and one written for version 0.1 still works."""

import importlib
import subprocess
import sys

import pytest
from pydantic import BaseModel, SecretStr
from typer.testing import CliRunner

from bots.spec import Adapter, PlatformSpec
from config.checks import Check
from config.errors import SetupError
from config.load import load_settings
from config.platforms import IdForm
from config.secrets import Redactor
from docmind.platforms import PLATFORMS, Platform, configured


class PagerSettings(BaseModel):
    pager_token: SecretStr | None = None


async def check(settings):
    return [Check(name="Pager", found="reachable")]


async def setup(load_settings, region: str = "eu"):
    """Print where to get a pager."""
    return f"Get a token in {region}."


PAGER = PlatformSpec(
    name="pager",
    usual_variables=("PAGER_TOKEN",),
    ids={"user": IdForm(r"[^@\s]+@[^@\s]+", "ann@example.com")},
    settings_model=lambda: PagerSettings,
    adapter=lambda: Adapter(object, object, check),
    setup=setup,
)


@pytest.fixture
def load(tmp_path):
    PLATFORMS.append(PAGER)
    yield lambda: load_settings(["platform", "gateway"], {}, tmp_path, platforms=PLATFORMS)
    PLATFORMS.remove(PAGER)


async def test_a_new_platform_brings_its_variables_ids_and_adapter(load, tmp_path):
    (tmp_path / ".env").write_text("PAGER_TOKEN=hunter2-hunter2")
    (tmp_path / "docmind.toml").write_text('[access]\nadmins = ["pager:a@b.org", "slack:U1"]')
    settings = load()
    assert settings.file.access.admins == ("pager:a@b.org", "slack:U1")
    assert Redactor(settings)("hunter2-hunter2") == "***"
    ((name, adapter),) = configured(settings).items()
    assert (name, (await adapter.check(settings))[0].found) == ("pager", "reachable")


def test_a_new_platform_is_named_in_what_is_missing_or_wrong(load, tmp_path):
    (tmp_path / "docmind.toml").write_text(
        '[profiles.a]\nusers = ["pager:ann"]\nchannels = ["pager:a@b.org"]'
    )
    with pytest.raises(SetupError) as raised:
        load()
    for part in ("or PAGER_TOKEN", "setup pager", '"pager:ann@example.com"', "a.channels"):
        assert part in str(raised.value)


def test_a_new_platform_gets_a_setup_command(load):
    from docmind.cli.setup import setup_commands

    assert "where to get a pager" in CliRunner().invoke(setup_commands(), ["--help"]).output
    shown = CliRunner().invoke(setup_commands(), ["pager", "--region", "us"])
    assert (shown.exit_code, shown.output) == (0, "Get a token in us.\n")


def test_the_command_line_starts_without_a_platforms_libraries():
    code = "import sys, docmind.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"discord", "slack_sdk", "aiohttp", "pydantic", "redis"} & set(loaded)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("bots.platform", "Gateway Courier Desk Ledger Request BaseAddress Thread Action Check"),
        ("bots.platform", "Attachment Reply"),
        ("bots.ledger", "Ledger Post RateLimited Undeliverable waiting_out"),
        ("bots.downloads", "NotDownloaded Denied download too_large"),
        ("bots.words", "BUTTONS SCHEDULED PRESS_FAILED"),
        ("bots.listening", "listening"),
        ("bots.lookups", "Lookups"),
        ("bots.rendering.tables", "Table Grid fit markdown_table monospace_table"),
        ("bots.rendering.csv_file", "csv_file"),
        ("bots.rendering.chart", "Chart"),
        ("bots.rendering.png", "draw_png"),
        ("bots.rendering.text", "shorten ELLIPSIS"),
        ("graph.answer", "Answer"),
        ("graph.question", "Audience Question SharedFile"),
        ("tools.async_tool", "AsyncTool"),
        ("tools.results", "Evidence"),
        ("tools.registry", "REGISTRY"),
    ],
)
def test_the_names_of_version_0_1_still_import(module, names):
    found = importlib.import_module(module)
    assert [name for name in names.split() if not hasattr(found, name)] == []


async def test_a_courier_of_version_0_1_serves_as_a_sender():
    from bots.platform import Courier, Request
    from bots.rendering.sections import no_chart_note, sections
    from graph.answer import Answer
    from graph.question import Question
    from tools.results import Column, QueryResult

    class OldCourier(Courier):
        def __init__(self, settings, redis):
            pass

        def afresh(self, request):
            return request.bare().but(thread_id="old:new")

        async def prepare(self, request, ledger):
            return request.but(text=f"listens in: {request.listens_in}")

        async def deliver(self, request, answer, ledger):
            ledger.append(answer.text)
            shown = sections(request.question.text, answer)
            ledger += [result.rows for _, result, _ in shown]
            assert no_chart_note(request.question.text, answer, shown) is None

    question = Question(id="old:1", thread_id="old:t", asker="old:u", place="old:c", text="Hi")
    request = Request(platform="old", question=question, asked_at=0, address={})
    sender = Platform(gateway=object, courier=OldCourier, check=check).sender(None, None)
    assert sender.in_new_thread(request).question.thread_id == "old:new"
    assert (await sender.prepare(request, None)).question.text == "listens in: False"

    result, posted = QueryResult(sql="", columns=(Column(name="n"),), rows=(("1",),)), []
    answer = Answer(text="Which?", language="en", options=("North", "South"), results=(result,))
    await sender.deliver(request, answer, posted)
    assert posted == ["Which?\n\n- North\n- South", (("1",),)]
