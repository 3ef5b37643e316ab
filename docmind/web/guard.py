"""Stands in front of Streamlit: nothing but the sign-in is served without a session."""

import asyncio
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from bots.web.sign_ins import SignIns

ASSETS = Path(__file__).with_name("assets")
COOKIE = "docmind_session"
SIGN_IN = "/sign-in"

_PUBLIC = (SIGN_IN, "/static/", "/_stcore/health")
_REDIS_SECONDS = 10
_STREAMLITS_INLINE_SCRIPT = "'sha256-THxz9J9+wf7rhwR2YkXJoSZ13UCmYyC+3lNDv2+8ugA='"
_HEADERS = {
    # Whatever text gets onto the page, the browser will send no request to another host.
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' 'unsafe-eval' {_STREAMLITS_INLINE_SCRIPT}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class SessionGuard:
    """ASGI middleware that requires a session and the page's own origin, and sets the headers."""

    def __init__(self, app: ASGIApp, sign_ins: SignIns, url: str) -> None:
        self._app = app
        self._sign_ins = sign_ins
        self._host = urlsplit(url).netloc

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        reply = await self._own_reply(HTTPConnection(scope))
        if reply and scope["type"] == "websocket":
            reply = WebSocketClose(1008)
        return await (reply or self._app)(scope, receive, send_with_headers)

    async def _own_reply(self, request: HTTPConnection) -> ASGIApp | None:
        """The reply to send in Streamlit's place, or None to let the request through."""
        # Browsers send a cookie to every port of a host, so SameSite alone would let in any other
        # page on this machine.
        origin = request.headers.get("origin")
        if origin and origin.partition("://")[2] not in (request.headers.get("host"), self._host):
            return PlainTextResponse("This request comes from another site.", 403)
        if request.scope["path"] == "/favicon.png":  # Streamlit 1.59 fails to compress an image
            return FileResponse(ASSETS / "icon.svg")
        if request.scope["path"].startswith(_PUBLIC):
            return None
        try:
            async with asyncio.timeout(_REDIS_SECONDS):
                person = await self._sign_ins.person(request.cookies.get(COOKIE, ""))
        except TimeoutError:
            return PlainTextResponse("DocMind cannot reach its Redis. Try again shortly.", 503)
        return None if person else RedirectResponse(SIGN_IN, 303)
