"""The web page's entry in the registry of platforms."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from bots.spec import Adapter, PlatformSpec
from config.platforms import IdForm

if TYPE_CHECKING:
    from config.settings import Settings

_OPENID = ("DOCMIND_OIDC_ISSUER", "DOCMIND_OIDC_CLIENT_ID", "DOCMIND_OIDC_CLIENT_SECRET")
_INSTRUCTIONS = """\
`docmind web` needs no set-up: it prints a link for you, and `console`, sent to the bot in a direct
message, gives anyone else theirs. To let people sign in with your company's account instead:

1. Set DOCMIND_WEB_URL to the address at which people open the page.
2. At your OpenID Connect provider, create a web application with this redirect address:
     {url}/sign-in/callback
3. Set DOCMIND_OIDC_ISSUER, DOCMIND_OIDC_CLIENT_ID and DOCMIND_OIDC_CLIENT_SECRET.
4. Say in docmind.toml who may sign in. Everyone else is refused.
     [access]
     workspaces = ["web:example.com"]    # everyone with such an address, under the default profile
     admins = ["web:ann@example.com"]
     [profiles.finance]
     users = ["web:bo@example.com"]"""


def _adapter() -> Adapter:
    from bots.web.doctor import check
    from bots.web.gateway import WebGateway
    from bots.web.sender import WebSender

    return Adapter(WebGateway, WebSender, check)


async def _setup(load_settings: "Callable[[], Settings]") -> str:
    """Print how to let people sign in to the web page."""
    url = load_settings().docmind_web_url or "https://YOUR-ADDRESS"
    return _INSTRUCTIONS.format(url=url.rstrip("/"))


def _invalid(values: Mapping[str, str]) -> Iterator[str]:
    if any(name in values for name in _OPENID):
        for name in (name for name in _OPENID if name not in values):
            yield f"{name} is not set. `docmind setup web` shows where to get it."
    try:
        parts = urlsplit(values.get("DOCMIND_WEB_URL", ""))
    except ValueError:  # the setting's own check reports it
        return
    if parts.netloc and (parts.path.strip("/") or parts.query or parts.username):
        yield "DOCMIND_WEB_URL: the page needs a host of its own, like https://docmind.example.com"


WEB = PlatformSpec(
    name="web",
    usual_variables=("DOCMIND_WEB_URL",),
    ids={
        # In lower case, as addresses are compared.
        "user": IdForm(r"[^@\sA-Z]+@[^@\sA-Z]+", "ann@example.com"),
        "group": IdForm(".+", "finance"),
        "workspace": IdForm(r"[a-z0-9-]+(\.[a-z0-9-]+)+", "example.com"),
    },
    invalid=_invalid,
    adapter=_adapter,
    setup=_setup,
)
