"""Serves the Streamlit app on the event loop of the services that it calls."""

import asyncio
import logging
import math
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from streamlit.web.bootstrap import load_config_options

from bots.web.sign_ins import SignIns
from config.settings import Settings
from docmind.concurrency import in_background
from docmind.web.backend import Backend
from docmind.web.guard import SessionGuard
from docmind.web.sign_in import SignInPages
from docmind.web.views.frame import on_error
from docmind.web.views.theme import THEME
from docmind.web.views.visit import shared_backend

_SCRIPT = Path(__file__).with_name("script") / "streamlit_app.py"
_ANNOUNCE_SECONDS = 20


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the command handles signals, and cancels the server's task


async def serve_page(
    backend: Backend, listener: socket.socket, url: str, on_ready: Callable[[], None]
) -> None:
    """Runs until cancelled. `url` is the address at which people open the page."""
    load_config_options(_options(backend.settings, url))
    for name in ("uvicorn", "uvicorn.error"):  # Streamlit has just silenced them with its own log
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.WARNING)
    shared_backend(backend)
    app = st.App(
        _SCRIPT,
        routes=SignInPages(backend, url).routes(),
        middleware=[Middleware(SessionGuard, backend.sign_ins, url)],
        on_script_error=on_error,
    )
    # No access log, since a sign-in link is a secret.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        async with (
            in_background(_keep_announcing(backend.sign_ins, url)),
            in_background(backend.activity.keep_fresh()),
        ):
            on_ready()  # the socket is listening, so a browser's request waits for the server
            await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


async def _keep_announcing(sign_ins: SignIns, url: str) -> None:
    while True:
        await sign_ins.announce(url, 3 * _ANNOUNCE_SECONDS)
        await asyncio.sleep(_ANNOUNCE_SECONDS)


def _options(settings: Settings, url: str) -> dict[str, Any]:
    """These win over any Streamlit configuration file or variable on the machine."""
    return {
        "browser.gatherUsageStats": False,
        # Streamlit would otherwise ask an outside service for this machine's address, to compare
        # it with the origin of a request that came through a proxy.
        "browser.serverAddress": urlsplit(url).hostname,
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "client.toolbarMode": "minimal",
        "global.developmentMode": False,
        "logger.level": "critical",  # its log would quote errors, which may hold rows
        "logger.enableRich": False,
        "runner.magicEnabled": False,
        "runner.postScriptGC": False,  # a full collection after each click would stall the worker
        "server.baseUrlPath": "",
        "server.cookieSecret": secrets.token_hex(32),
        "server.enableStaticServing": False,
        "server.enableXsrfProtection": True,
        "server.fileWatcherType": "none",
        "server.headless": True,
        "server.maxUploadSize": math.ceil(
            max(settings.max_file_bytes, settings.max_data_file_bytes) / 2**20
        ),
        **THEME,
    }
