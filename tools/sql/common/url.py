"""Reads a database's URL. No error here repeats any of it, since it may hold a password."""

import ssl
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from config.errors import SetupError
from tools.text import word_set

# Names are compared without case, - and _, since each driver spells them differently.
# These tune another driver, or choose what DocMind sets for itself.
_IGNORED = word_set("""
    allowmultiqueries allowpublickeyretrieval applicationname autoreconnect characterencoding
    charset connectionlimit connectiontimezone connecttimeout loc parsetime pooltimeout reconnect
    rewritebatchedstatements servertimezone sockettimeout source timezone uselegacydatetimecode
    useunicode zerodatetimebehavior
""")
_OTHER_NAMES = {"unixsocket": "socket", "socketpath": "socket"}
_ANY_TLS = "on"  # an ssl-mode that asks for TLS, and leaves the checks to the engine's default
# Other drivers' TLS options, with the ssl-mode that each value means. The first one decides.
_TLS_OPTIONS = {
    "sslverifyidentity": {"true": "verify_identity", "false": ""},
    "sslverifycert": {"true": "verify_ca", "false": ""},
    "verifyservercertificate": {"true": "verify_ca", "false": ""},
    "sslverification": {"full": "verify_identity", "ca": "verify_ca", "none": "required"},
    "sslaccept": {"strict": "verify_identity", "accept_invalid_certs": "required"},
    "verify": {"true": "verify_identity", "false": "required"},
    "tls": {"true": "verify_identity", "skip-verify": "required", "false": "disabled"},
    "requiressl": {"true": _ANY_TLS, "false": ""},
    "usessl": {"true": _ANY_TLS, "false": "disabled"},
    "ssl": {"true": _ANY_TLS, "false": "disabled"},
}
_POSTGRES_MODES = {
    "disable": "disabled",
    "prefer": "preferred",
    "require": "required",
    "verify_full": "verify_identity",
}


@dataclass(frozen=True)
class Url:
    """The parts of a URL, decoded."""

    host: str
    port: int | None
    user: str
    password: str = field(repr=False)
    path: tuple[str, ...]
    options: Mapping[str, str] = field(repr=False)  # by DocMind's own names for them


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
    given = {_plain(name): value for name, value in parse_qsl(parts.query, keep_blank_values=True)}
    # An unescaped character in a password pushes the rest of it into the other parts.
    spilled = parts.fragment or "@" in parts.path + ("" if "user" in given else parts.query)
    # JDBC gives the login as options.
    user = given.pop("user", "") or unquote(parts.username or "")
    password = given.pop("password", "") or unquote(parts.password or "")
    if spilled or not ((parts.hostname or "socket" in given) and user) or len(path) > most_parts:
        raise malformed
    return Url(parts.hostname or "", port, user, password, path, _own_options(given, options))


def _plain(name: str) -> str:
    name = name.lower().replace("_", "").replace("-", "")
    return _OTHER_NAMES.get(name, name)


def _own_options(given: dict[str, str], options: Collection[str]) -> dict[str, str]:
    for name, modes in _TLS_OPTIONS.items():
        if (value := given.get(name, "").lower()) in modes:
            del given[name]
            if modes[value]:
                given.setdefault("sslmode", modes[value])
    names = {_plain(name): name for name in options}
    if given.keys() - names.keys() - _IGNORED:
        raise SetupError(
            f"The database URL has an unknown option. It may have: {', '.join(options)}."
        )
    return {names[name]: value for name, value in given.items() if name in names}


def ssl_mode(url: Url, modes: Collection[str], default: str, with_tls: str) -> str:
    """`with_tls` is the mode of a URL that only says `ssl=true`."""
    mode = url.options.get("ssl-mode", default).lower().replace("-", "_")
    mode = with_tls if mode == _ANY_TLS else _POSTGRES_MODES.get(mode, mode)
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
