"""Sends each HTTP and websocket connection through the proxy that the environment names for it.

discord.py ignores the environment. Its own `proxy` option knows nothing of NO_PROXY, and is not
used for every call. All of its calls do share one connector, so the choice is made there.
"""

import urllib.request
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from config.values import is_local


class ProxyError(aiohttp.ClientOSError):
    """The proxy cannot be used. The text never holds its credentials, so it is safe to log."""


class ProxyConnector(aiohttp.TCPConnector):
    """A connector that heeds HTTPS_PROXY, HTTP_PROXY and NO_PROXY, in upper or lower case."""

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        if req.proxy or not (proxy := _proxy_for(req.url)):
            return await super().connect(req, *args, **kwargs)
        # The credentials go in a header, because aiohttp's errors quote the proxy's URL.
        headers = {}
        if proxy.user or proxy.password:
            login = aiohttp.encode_basic_auth(proxy.user or "", proxy.password or "")
            headers["Proxy-Authorization"] = login
        if not req.is_ssl():  # there is no tunnel, so the proxy reads the request itself
            req.headers.update(headers)
        req.update_proxy(proxy.origin(), None, headers)
        try:
            return await super().connect(req, *args, **kwargs)
        except aiohttp.ClientHttpProxyError as error:  # it holds the header
            problem = f"answered HTTP {error.status}"
        except aiohttp.ClientProxyConnectionError:
            problem = "cannot be reached"
        raise ProxyError(f"the proxy at {proxy.origin()} {problem}")


def _proxy_for(url: URL) -> URL | None:
    named = urllib.request.getproxies_environment()
    # As in Slack's SDK, HTTPS_PROXY also serves for a plain address.
    value = (url.scheme in ("http", "ws") and named.get("http")) or named.get("https")
    if not value or is_local(str(url)):
        return None
    if urllib.request.proxy_bypass_environment(f"{url.host}:{url.port}", named):  # type: ignore[attr-defined]
        return None
    try:
        proxy = URL(value.strip() if "://" in value else f"http://{value.strip()}")
        if proxy.scheme in ("http", "https") and proxy.host and "@" not in proxy.path_qs:
            return proxy
    except ValueError:
        pass
    raise ProxyError(
        "the proxy's address must look like http://USER:PASSWORD@host:port, with any special "
        "character in the password percent-encoded"
    )
