"""`docmind web`: serves the web page, and prints the operator's sign-in link."""

import socket
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import urlsplit

from bots.web.person import Person
from bots.web.sign_ins import SignIns
from config.access import OPERATOR
from config.errors import SetupError
from config.messages import Message
from config.settings import Settings
from docmind.app.serve import Role, Running, serve
from docmind.cli.runner import report, start
from docmind.storage.redis_store import Store, open_store

_NO_EXTRA = (
    "The web page needs the extra `web`. In a clone, run `uv sync`. Otherwise install DocMind "
    "again from its repository: `pip install 'docmind[web] @ git+URL'`, or the same with "
    "`uv tool install`."
)
_NO_PAGE = (
    "No web page is running on this Redis. Start one with `docmind web`, or set DOCMIND_WEB_URL."
)


class WebOptions(NamedTuple):
    """The command-line flags of the web page."""

    port: int | None = None
    profile: str | None = None


async def run_web(options: WebOptions, worker: bool) -> int:
    require_extra()
    settings = start("database", "model", structured_logs=True)
    with listen(settings, options.port) as listener:
        async with open_store(settings, report) as store:
            await serve_web(settings, store, listener, options, "web" if worker else "page")
    return 0


async def run_link(options: WebOptions) -> int:
    settings = start()
    operator = _operator(settings, options.profile)
    async with open_store(settings, report) as store:
        sign_ins = SignIns(store.redis, settings)
        if not (link := await sign_ins.link(operator, sign_ins.session_seconds)):
            raise SetupError(_NO_PAGE)
    print(link)
    return 0


def require_extra() -> None:
    if not (find_spec("streamlit") and find_spec("authlib")):
        raise SetupError(_NO_EXTRA)


def listen(settings: Settings, port: int | None) -> socket.socket:
    """Takes the address before anything slow is started, so that a clash is reported at once."""
    host, configured = settings.docmind_web_address
    port = configured if port is None else port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Give another --port, or set "
            "DOCMIND_WEB_ADDRESS to a free address of this machine."
        ) from None


async def serve_web(
    settings: Settings,
    store: Store,
    listener: socket.socket,
    options: WebOptions,
    role: Role,
    examples: tuple[Message, ...] = (),
) -> None:
    """Runs until cancelled. `examples` are offered in place of those made from the schema."""
    from docmind.web.backend import Backend
    from docmind.web.server import serve_page

    operator = _operator(settings, options.profile)
    url = _origin(settings.docmind_web_url or _local_url(listener))

    async def page(running: Running) -> None:
        backend = Backend(settings, running, examples)
        link = await backend.sign_ins.link(operator, backend.sign_ins.session_seconds, url)

        def on_ready() -> None:
            print(f"Sign in at {link}", flush=True)
            print("The link works once. Ctrl-C stops the page.", flush=True)

        await serve_page(backend, listener, url, on_ready)

    await serve(settings, store, role, page=page)


def _operator(settings: Settings, profile: str | None) -> Person:
    if profile is not None and profile not in (names := settings.file.profiles):
        choose = f"Give --profile one of: {', '.join(names)}." if names else ""
        raise SetupError(
            f'There is no profile "{profile}". {choose or "Add a [profiles.NAME] to docmind.toml."}'
        )
    return Person(id=OPERATOR, name="Operator", profile=profile)


def _origin(url: str) -> str:
    """As a browser writes it in a request's Origin header, with which it is compared."""
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"


def _local_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
