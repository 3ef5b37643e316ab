"""The doctor's check of the web page's OpenID Connect provider."""

import aiohttp

from config.checks import Check
from config.settings import Settings
from config.values import is_local

_NAME = "Web sign-in"
_REPLY_SECONDS = 10


def discovery_url(issuer: str) -> str:
    return f"{issuer.rstrip('/')}/.well-known/openid-configuration"


async def check(settings: Settings) -> list[Check]:
    if not (issuer := settings.docmind_oidc_issuer):
        return [Check(name=_NAME, found="by link only")]
    timeout = aiohttp.ClientTimeout(_REPLY_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=not is_local(issuer)) as session,
            session.get(discovery_url(issuer), raise_for_status=True) as response,
        ):
            found = (await response.json(content_type=None))["issuer"]
    except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError) as error:
        return [
            Check(
                name=_NAME,
                found=f"{discovery_url(issuer)} cannot be read ({type(error).__name__})",
                fix="Set DOCMIND_OIDC_ISSUER to the issuer that your provider names.",
            )
        ]
    file = settings.file
    named = [each for profile in file.profiles.values() for each in profile.users + profile.groups]
    if any(id.startswith("web:") for id in (*named, *file.access.admins, *file.access.workspaces)):
        return [Check(name=_NAME, found=f"by link, and through {found}")]
    fix = "Say in docmind.toml who may sign in. `docmind setup web` shows how."
    return [Check(name=_NAME, found=f"no rule admits anyone from {found}", fix=fix, warning=True)]
