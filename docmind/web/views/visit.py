"""One run of the page for one person, and its way to the services."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import streamlit as st

from config.messages import Language
from docmind.web.backend import Backend, Viewer

T = TypeVar("T")

_WAIT_SECONDS = 30


class SignedOut(Exception):
    """The session has ended, or no rule admits its person any more."""


@st.cache_resource(show_spinner=False)
def shared_backend(_given: Backend | None = None) -> Backend:
    """The server gives its backend once, and every later call gets that one.

    Streamlit runs a script, which takes no arguments. Its cache ignores a name with an underscore.
    """
    assert _given, "the page must be started with `docmind web`"
    return _given


@dataclass(frozen=True)
class Visit:
    """Who is looking at the page, and in which language."""

    backend: Backend
    session: str
    viewer: Viewer
    language: Language

    def call(self, work: Coroutine[Any, Any, T], seconds: float = _WAIT_SECONDS) -> T:
        """Runs `work` on the services' event loop. Raises SignedOut.

        The session is checked on every call, because an open page keeps its connection, and a
        button's callback or a fragment runs without the rest of the script.
        """

        async def checked() -> T:
            try:
                if await self.backend.sign_ins.person(self.session) is None:
                    raise SignedOut
                return await work
            finally:
                work.close()

        return _wait(self.backend, checked(), seconds)

    def time(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, ZoneInfo(self.backend.settings.file.timezone))


def viewer_of(backend: Backend, session: str) -> Viewer:
    """Raises SignedOut."""

    async def look_up() -> Viewer:
        person = await backend.sign_ins.person(session)
        if person and (viewer := await backend.viewer(person)).admitted:
            return viewer
        raise SignedOut

    return _wait(backend, look_up(), _WAIT_SECONDS)


def _wait(backend: Backend, work: Coroutine[Any, Any, T], seconds: float) -> T:
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, seconds), backend.loop).result()
