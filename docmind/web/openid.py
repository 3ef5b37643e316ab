"""Signing in through a company's OpenID Connect provider. Authlib checks the protocol."""

import logging
from typing import Any, Self

from starlette.requests import Request
from starlette.responses import Response

from bots.web.doctor import discovery_url
from bots.web.person import PLATFORM, Person
from config.messages import Message
from config.settings import Settings
from config.values import is_local

log = logging.getLogger(__name__)

_REPLY_SECONDS = 15

_UNREACHABLE = Message(
    "Your company's sign-in service cannot be reached. Whoever runs DocMind should run “docmind "
    "doctor”."
)
_FAILED = Message("The sign-in did not succeed ({cause}). Please try again.")
_NO_ADDRESS = Message(
    "Your company's sign-in service gave no verified email address, and DocMind needs one."
)


class NotSignedIn(Exception):
    """The provider did not vouch for anyone. `why` is for the visitor."""

    def __init__(self, why: Message) -> None:
        self.why = why


class OpenId:
    """The authorization code flow, with PKCE, a state and a nonce."""

    def __init__(self, client: Any, callback: str, groups: set[str]) -> None:
        self._client = client
        self._callback = callback
        self._named_groups = groups

    @classmethod
    def configured(cls, settings: Settings, callback: str) -> Self | None:
        issuer, secret = settings.docmind_oidc_issuer, settings.docmind_oidc_client_secret
        if not (issuer and secret):
            return None
        from authlib.integrations.starlette_client import OAuth

        client = OAuth().register(
            "company",
            client_id=settings.docmind_oidc_client_id,
            client_secret=secret.get_secret_value(),
            server_metadata_url=discovery_url(issuer),
            client_kwargs={
                "scope": settings.docmind_oidc_scopes,
                "code_challenge_method": "S256",
                "timeout": _REPLY_SECONDS,
                "trust_env": not is_local(issuer),
            },
        )
        return cls(client, callback, settings.file.groups(PLATFORM))

    async def redirect(self, request: Request) -> Response:
        try:
            response: Response = await self._client.authorize_redirect(request, self._callback)
        except Exception as error:
            log.error("the OpenID provider cannot be used: %s", type(error).__name__)
            raise NotSignedIn(_UNREACHABLE) from None
        return response

    async def person(self, request: Request) -> Person:
        try:
            claims = await self._claims(request)
        except Exception as error:
            # The provider's code, such as access_denied, is not shown: anyone can put one in a URL.
            log.warning("a sign-in failed: %s %.100r", type(error).__name__, _code(error))
            raise NotSignedIn(_FAILED.with_fields(cause=type(error).__name__)) from None
        email = claims.get("email")
        # Microsoft Entra ID sends no email_verified, and Amazon Cognito sends it as text.
        verified = claims.get("email_verified", True) in (True, "true")
        verified = verified and not _is_personal_google_account(claims)
        if not (verified and isinstance(email, str) and email.count("@") == 1):
            raise NotSignedIn(_NO_ADDRESS)
        # Unicode's lower case would make one address of two, such as the Kelvin sign and a K.
        address = email.encode(errors="replace").lower().decode()
        given = claims.get("groups") or []
        groups = {f"{PLATFORM}:{each}" for each in (given if isinstance(given, list) else [given])}
        return Person(
            id=f"{PLATFORM}:{address}",
            name=str(claims.get("name") or address),
            groups=tuple(sorted(groups & self._named_groups)),
        )

    async def _claims(self, request: Request) -> dict[str, Any]:
        token = await self._client.authorize_access_token(request)
        claims = dict(token["userinfo"]) if "id_token" in token else {}
        # Some providers give these only at their own endpoint, as Okta does with groups.
        wanted = {"email", "groups"} if self._named_groups else {"email"}
        if claims and not wanted <= claims.keys():
            try:
                more = await self._client.userinfo(token=token)
            except Exception as error:
                if "email" not in claims:
                    raise
                log.warning("the provider's userinfo gave no groups: %s", type(error).__name__)
            else:
                if more["sub"] == claims["sub"]:
                    # An address and its mark of verification must come from the same place.
                    claims |= {"groups": more.get("groups")} if "email" in claims else more
        return claims


def _is_personal_google_account(claims: dict[str, Any]) -> bool:
    """Anyone can make one with a company's address, and it outlives their job there."""
    is_google = str(claims.get("iss")).removeprefix("https://") == "accounts.google.com"
    return is_google and not (claims.get("hd") or str(claims.get("email")).endswith("@gmail.com"))


def _code(error: Exception) -> object:
    return getattr(error, "error", "")
