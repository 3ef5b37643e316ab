"""docmind demo: the whole product, on embedded servers and sample data."""

from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import SecretStr

from config.errors import SetupError
from config.settings import Endpoint, Settings
from docmind import sample
from docmind.app.serve import Role, serve
from docmind.app.wiring import Services, open_services
from docmind.cli.chat import ChatOptions, TerminalChat
from docmind.cli.runner import report, start
from docmind.cli.web import WebOptions, listen, require_extra, serve_web
from docmind.concurrency import in_background
from docmind.embedded.model.local_model import LocalModel, local_model
from docmind.embedded.postgres import sample_database
from docmind.platforms import enabled
from docmind.storage.redis_store import Store, open_store
from graph.context.history import History
from graph.context.prompt_builder import PromptBuilder
from graph.model.client import ModelClient
from graph.model.errors import ModelError
from tools.registry import DOCUMENTS_TOOL
from tools.sql.errors import DatabaseUnavailable

_DOCUMENTS = Path(sample.__file__).parent / "documents"
_DBT_MANIFEST = Path(sample.__file__).parent / "dbt/manifest.json"
_LOCAL_TIMEOUT_SECONDS = 600
_LOCAL_STEPS = 4  # a failed query, a good one, an answer and its correction


async def run_demo(options: ChatOptions) -> int:
    settings, serving = _start()
    async with AsyncExitStack() as stack:
        settings, store, engine = await _prepare(settings, options.profile, stack)
        service = None
        if serving:
            report("Also serving the platforms whose tokens are set.")
            service = await stack.enter_async_context(in_background(_serve(settings, store)))

        if not await TerminalChat(engine, options).hold() and service and not options.as_json:
            if not service.done():
                report("Still serving. Ctrl-C stops.")
            await service  # it returns only if serving failed
            return 2
    return 0


async def run_web_demo(options: WebOptions) -> int:
    require_extra()
    from docmind.web.examples import SAMPLE_QUESTIONS, SMALL_MODEL_QUESTIONS

    settings, serving = _start()
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(settings, options.port))
        examples = SAMPLE_QUESTIONS if settings.endpoint else SMALL_MODEL_QUESTIONS
        settings, store, _ = await _prepare(settings, options.profile, stack)
        role: Role = "all" if serving else "web"
        await serve_web(settings, store, listener, options, role, examples)
    return 0


def _start() -> tuple[Settings, bool]:
    """The settings, and whether a platform is set up."""
    settings = start()
    return (start("platform", "gateway"), True) if enabled(settings) else (settings, False)


async def _prepare(
    settings: Settings, profile: str | None, stack: AsyncExitStack
) -> tuple[Settings, Store, Services]:
    """Starts the embedded servers, indexes the documents and warms up a local model."""
    settings, local = await demo_settings(settings, stack)
    store = await stack.enter_async_context(open_store(settings, report))
    engine = await stack.enter_async_context(open_services(settings, store))
    prompt_builder = engine.responder.agents[engine.local_profile(profile)].prompt_builder
    if DOCUMENTS_TOOL in prompt_builder.parameters:
        folder = settings.docs_dir or _DOCUMENTS
        # An earlier demo may have had another folder, or another install's copy of the sample.
        await engine.library.remove_all_but(folder, report)
        summary = await engine.library.refresh(folder, report)
        report("\n".join(summary.lines()))
    if local:
        await stack.enter_async_context(in_background(_warm_up(local, prompt_builder)))
    return settings, store, engine


async def demo_settings(
    settings: Settings, stack: AsyncExitStack
) -> tuple[Settings, LocalModel | None]:
    """Starts the sample database, and the local model if none is configured."""
    home = settings.docmind_home
    database = await stack.enter_async_context(sample_database(home, report))
    # A Redis and an index of its own, so that the demo never touches a real service's.
    own = {"docmind_home": home / "demo", "redis_url": None, "docmind_index_dir": None}
    file = settings.file.model_copy(update={"dbt_manifest": _DBT_MANIFEST})
    settings = settings.model_copy(
        update={"database_url": SecretStr(database), "file": file, **own}
    )
    if endpoint := settings.endpoint:
        report(f"Answers come from {endpoint.model}.")
        return settings, None
    local = await stack.enter_async_context(local_model(home, report))
    report(local.caveat)
    return with_local(settings, local), local


def with_local(settings: Settings, local: LocalModel) -> Settings:
    """Settings that use the local model, keeping any value that the user set."""
    defaults: dict[str, Any] = {
        "llm_base_url": local.base_url,
        "llm_model": local.name,
        "llm_context_tokens": local.context_tokens,
        "llm_timeout_seconds": _LOCAL_TIMEOUT_SECONDS,
        "llm_extra_body": {"temperature": 0, "max_tokens": 400},
        "docmind_max_steps": _LOCAL_STEPS,
    }
    unset = {
        name: value for name, value in defaults.items() if name not in settings.model_fields_set
    }
    return settings.model_copy(update=unset)


async def _warm_up(local: LocalModel, prompt_builder: PromptBuilder) -> None:
    """Sends the fixed start of the prompt while the user types, so that the model caches it."""
    endpoint = Endpoint(base_url=local.base_url, model=local.name, extra_body={"max_tokens": 1})
    model = ModelClient([endpoint], _LOCAL_TIMEOUT_SECONDS)
    try:
        with suppress(ModelError, DatabaseUnavailable):  # the first question reports these
            hello = HumanMessage("Hello")
            background = await prompt_builder.background("")
            prefix = await prompt_builder.prefix(
                background, History(), hello, prompt_builder.budget
            )
            await model.reply([SystemMessage(prefix.system), hello], prefix.tools, tries=1)
    finally:
        await model.close()


async def _serve(settings: Settings, store: Store) -> None:
    try:
        await serve(settings, store)
    except SetupError as error:  # the chat goes on
        report(str(error))
