"""Keeps the configured secrets out of text that leaves the process."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qs, quote, unquote

from pydantic import SecretStr

from config.settings import Settings
from config.values import split_per_host

_URL_PASSWORD = r"(?<=://)(?!USER:PASSWORD@)[^/\s:@]*:[^/\s@]+(?=@)"
# A Slack response_url and a Discord interaction URL each let their holder post.
_WEBHOOK_PATH = r"(?<=hooks\.slack\.com/)\S+|(?<=/webhooks/)\d+/\S+|(?<=/interactions/)\d+/\S+"
_DATABASE_PASSWORD = re.compile(
    r"://[^/:@]*:([^@/]*)@|(?:password|token) *= *(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s&])+))",
    re.IGNORECASE,
)


class Redactor:
    """Replaces configured secrets, passwords in URLs and webhook paths in a text with ***."""

    def __init__(self, settings: Settings) -> None:
        known = {form for secret in _secrets(settings) if secret for form in _forms(secret)}
        patterns = [_pattern(secret) for secret in sorted(known, key=len, reverse=True)]
        self._secrets = re.compile("|".join([_URL_PASSWORD, _WEBHOOK_PATH, *patterns]))

    def __call__(self, text: str) -> str:
        return self._secrets.sub("***", text)


def _secrets(settings: Settings) -> Iterator[str]:
    for source_url in settings.source_urls.values():
        yield from _database_passwords(source_url)
    for server in settings.file.mcp_servers.values():
        for secret in server.secrets.values():
            yield from (secret, secret.rpartition(" ")[2])  # a header's value may name a scheme
    for name, value in settings:
        if not isinstance(value, SecretStr) or name == "database_url":
            continue
        if name == "redis_url":
            url = split_per_host(value.get_secret_value())[0]
            yield unquote(url.password or "")
            for option, values in parse_qs(url.query).items():
                if option.endswith("password"):  # also sentinel_password and ssl_password
                    yield from values
        else:
            yield value.get_secret_value()


def _database_passwords(url: str) -> Iterator[str]:
    """From the URL's user part, from its parameters, or from a string of KEY=VALUE pairs."""
    for in_url, quoted, bare in _DATABASE_PASSWORD.findall(url):
        yield from (in_url, unquote(in_url), unquote(bare), re.sub(r"\\(.)", r"\1", quoted or bare))


def _forms(secret: str) -> set[str]:
    return {secret, quote(secret, safe="")}


def _pattern(secret: str) -> str:
    # A placeholder key such as "x" must not blank out the letter wherever it occurs.
    return re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
