"""Validated types for settings. Their errors never repeat a value that may be secret."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, StringConstraints

NonEmptyText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class HostPort(NamedTuple):
    """An address for a server to listen on."""

    host: str
    port: int


Address = HostPort  # its name in version 0.1


class TokenPrices(NamedTuple):
    """What a model costs, in US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float


def user_path(path: Path) -> Path:
    # Path.expanduser raises where ~ names no home, as in "~docs"; a shell leaves it as it is.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_local(url: str) -> bool:
    """Whether its server is on this machine, where a proxy cannot reach it."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'"{name}" is no time zone; use a name such as "Asia/Shanghai"') from None
    return name


def _address(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    host, _, port = value.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 65536:
        raise ValueError("should be HOST:PORT, such as 127.0.0.1:8080")
    return HostPort(host.strip("[]") or "127.0.0.1", int(port))


def _prices(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(
        r"\d*\.?\d+(?: +\d*\.?\d+){1,2}", text := " ".join(value.replace(",", " ").split())
    ):
        raise ValueError(
            "should be dollars for a million tokens of input, output and, if it is cheaper, "
            "cached input, such as 0.5,1.5,0.1"
        )
    given = [float(each) for each in text.split()]
    return TokenPrices(*[*given, given[0]][:3])


def _check_url(url: str, *schemes: str) -> str:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ValueError("has a bad host or port; percent-encode any password in it") from None
    if parts.scheme not in schemes or not (parts.hostname or parts.scheme == "unix"):
        raise ValueError("should start with " + " or ".join(f"{name}://" for name in schemes))
    return url


def is_sentinel_url(url: str) -> bool:
    return url.startswith(("redis+sentinel://", "rediss+sentinel://"))


def split_per_host(url: str) -> list[SplitResult]:
    """The URL once for each of its hosts: a Sentinel URL lists several, which urlsplit refuses."""
    found = re.fullmatch(r"([^/]*//(?:[^/?#]*@)?)([^/?#]*)(.*)", url, re.DOTALL)
    if not (found and is_sentinel_url(url)):
        return [urlsplit(url)]
    start, hosts, rest = found.groups()
    return [urlsplit(f"{start}{host.strip()}{rest}") for host in hosts.split(",")]


def _check_sentinel_url(url: str) -> None:
    with suppress(ValueError):
        if all(
            each.hostname and each.port != 0 and re.fullmatch(r"/[^/@]+(/[0-9]*)?", each.path)
            for each in split_per_host(url)
        ):
            return
    raise ValueError(
        "should look like redis+sentinel://HOST:26379,HOST:26379/NAME/0, where NAME is the "
        "primary's name in Sentinel; percent-encode any password in it"
    )


def _redis_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value()
    if text.startswith(("redis+cluster://", "rediss+cluster://")):
        raise ValueError("names a Redis Cluster, which is not supported; use a single primary")
    if is_sentinel_url(text):
        _check_sentinel_url(text)
    else:
        _check_url(text, "redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel")
    # A URL shared with another program may set this option, but DocMind must read bytes.
    return SecretStr(re.sub("(?<=[?&])decode_responses=[^&]*&?", "", text))


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("holds a space or a character that no token has; copy it again")
    return token


def _names(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


HttpUrl = Annotated[str, AfterValidator(lambda url: _check_url(url, "http", "https"))]
SocketUrl = Annotated[str, AfterValidator(lambda url: _check_url(url, "ws", "wss"))]
RedisUrl = Annotated[SecretStr, AfterValidator(_redis_url)]
Token = Annotated[SecretStr, AfterValidator(_token)]
ListenAddress = Annotated[HostPort, BeforeValidator(_address)]
Prices = Annotated[TokenPrices, BeforeValidator(_prices)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Duration = Annotated[float, Field(gt=0, le=1_000_000)]
TimeZone = Annotated[str, AfterValidator(time_zone)]
UserPath = Annotated[Path, AfterValidator(lambda path: user_path(path).absolute())]
