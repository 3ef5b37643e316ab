"""Reads a database's URL. No error here repeats any of it, since it may hold a password."""

import ssl
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from config.errors import SetupError


@dataclass(frozen=True)
class Url:
    """The parts of a URL, decoded."""

    host: str
    port: int | None
    user: str
    password: str = field(repr=False)
    path: tuple[str, ...]
    options: Mapping[str, str]  # named in lower case, with hyphens


def parse_url(url: str, example: str, options: Collection[str], most_parts: int) -> Url:
    malformed = SetupError(
        f"The database URL should look like {example}, with any @ / : ? # or % in the password "
        "percent-encoded."
    )
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise malformed from None
    path = tuple(unquote(part) for part in parts.path.split("/") if part)
    # An unescaped character in a password pushes the rest of it into the other parts.
    spilled = parts.fragment or "@" in parts.path + parts.query
    if spilled or not (parts.hostname and parts.username) or len(path) > most_parts:
        raise malformed
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    given = {name.lower().replace("_", "-"): value for name, value in pairs}
    if not set(given) <= set(options):
        raise SetupError(
            f"The database URL has an unknown option. It may have: {', '.join(options)}."
        )
    password = unquote(parts.password or "")
    return Url(parts.hostname, port, unquote(parts.username), password, path, given)


def ssl_mode(url: Url, modes: Collection[str], default: str) -> str:
    mode = url.options.get("ssl-mode", default).lower().replace("-", "_")
    if mode not in modes:
        raise SetupError(f"ssl-mode in the database URL should be one of: {', '.join(modes)}.")
    return mode


def tls_context(url: Url, mode: str) -> ssl.SSLContext:
    """For the modes required, verify_ca and verify_identity, which mean what they do in MySQL."""
    try:
        context = ssl.create_default_context(cafile=url.options.get("ssl-ca"))
        if certificate := url.options.get("ssl-cert"):
            context.load_cert_chain(certificate, url.options.get("ssl-key"), password="")
    except OSError as error:
        raise SetupError(
            "The ssl-ca, ssl-cert or ssl-key file in the database URL cannot be used: "
            f"{error.strerror}. Each should be the path of a PEM file."
        ) from None
    # The certificates that MySQL makes for itself lack extensions that the strict check wants.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = mode == "verify_identity"
    if mode == "required" and "ssl-ca" not in url.options:
        context.verify_mode = ssl.CERT_NONE
    return context
