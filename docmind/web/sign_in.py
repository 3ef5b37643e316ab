"""The sign-in pages. They are plain HTML, since only an HTTP response can set a cookie."""

import logging
from html import escape
from string import Template

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from bots.web.person import Person
from config.messages import Language, Message, language_for, translate
from docmind.web.backend import Backend
from docmind.web.guard import ASSETS, COOKIE, SIGN_IN
from docmind.web.openid import NotSignedIn, OpenId

log = logging.getLogger(__name__)

_HOW = Message(
    "For a sign-in link, send the word “console” to DocMind in a direct message. If you run "
    "DocMind, “docmind web --link” prints one."
)
_LINK_USED = Message("This link has expired, or has been used already.")
_NOT_ADMITTED = Message(
    "No access rule admits {id}. Whoever runs DocMind can name you in a profile in docmind.toml."
)


class SignInPages:
    """Exchanges a link, or a provider's answer, for a session cookie."""

    def __init__(self, backend: Backend, url: str) -> None:
        self._backend = backend
        self._sign_ins = backend.sign_ins
        self._secure = url.startswith("https:")
        self._url = url
        self._openid = OpenId.configured(backend.settings, f"{url}{SIGN_IN}/callback")
        self._template = Template((ASSETS / "sign-in.html").read_text("utf-8"))

    def routes(self) -> list[Route]:
        return [
            Route(SIGN_IN, self._show),
            Route(SIGN_IN, self._redeem, methods=["POST"]),
            Route(f"{SIGN_IN}/submit.js", self._script),
            Route(f"{SIGN_IN}/company", self._to_provider),
            Route(f"{SIGN_IN}/callback", self._from_provider),
        ]

    async def _show(self, request: Request) -> Response:
        if not (token := request.query_params.get("token")):
            return self._page(request)
        # Slack and Discord fetch a link to preview it. So only the form's POST uses the link up.
        label = escape(translate(self._language(request), "Sign in"))
        form = (
            f'<form method="post" action="{SIGN_IN}"><button>{label}</button>'
            f'<input type="hidden" name="token" value="{escape(token)}"></form>'
            f'<script src="{SIGN_IN}/submit.js"></script>'
        )
        return HTMLResponse(self._html(request, form))

    async def _script(self, request: Request) -> Response:
        return Response("document.forms[0].submit();", media_type="text/javascript")

    async def _redeem(self, request: Request) -> Response:
        form = await request.form(max_files=0, max_fields=1, max_part_size=1000)
        if person := await self._sign_ins.redeem(str(form.get("token"))):
            return await self._admit(request, person)
        if await self._sign_ins.person(request.cookies.get(COOKIE, "")):
            return RedirectResponse("/", 303)  # they have opened their link again
        return self._page(request, _LINK_USED)

    async def _to_provider(self, request: Request) -> Response:
        if self._openid is None:
            return self._page(request)
        try:
            return await self._openid.redirect(request)
        except NotSignedIn as error:
            return self._page(request, error.why)

    async def _from_provider(self, request: Request) -> Response:
        if self._openid is None:
            return self._page(request)
        try:
            return await self._admit(request, await self._openid.person(request))
        except NotSignedIn as error:
            return self._page(request, error.why)

    async def _admit(self, request: Request, person: Person) -> Response:
        if not (await self._backend.viewer(person)).admitted:
            log.warning("a sign-in was refused", extra={"user": person.id})
            return self._page(request, _NOT_ADMITTED.with_fields(id=person.id))
        if not person.name:  # a chat platform has told it, after their message was answered
            known = await self._backend.audit.names.of([person.id])
            person = person.model_copy(update={"name": known.get(person.id, "")})
        log.info("signed in", extra={"user": person.id})
        response = RedirectResponse("/", 303)
        response.set_cookie(
            COOKIE,
            await self._sign_ins.start(person),
            max_age=self._sign_ins.session_seconds,
            secure=self._secure,
            httponly=True,
        )
        return response

    def _page(self, request: Request, problem: Message | None = None) -> Response:
        language = self._language(request)
        body = f'<p role="alert">{escape(problem(language))}</p>' if problem else ""
        if self._openid:
            label = escape(translate(language, "Sign in with your company account"))
            # By the page's own address, since the provider sends people back there.
            body += f'<a class="button" href="{escape(self._url)}{SIGN_IN}/company">{label}</a>'
        body += f"<p>{escape(_HOW(language))}</p>"
        return HTMLResponse(self._html(request, body), 403 if problem else 200)

    def _language(self, request: Request) -> Language:
        preferred = language_for(request.headers.get("accept-language", ""))
        return self._backend.settings.file.language or preferred or "en"

    def _html(self, request: Request, body: str) -> str:
        language = self._language(request)
        return self._template.substitute(
            language=language,
            title=escape(translate(language, "Sign in to DocMind")),
            icon=(ASSETS / "icon.svg").read_text("utf-8"),
            body=body,
        )
