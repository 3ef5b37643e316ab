"""The [mcp_servers] of docmind.toml: other servers whose tools the model may call."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, SecretStr, model_validator

from config.access import TomlTable
from config.sources import VariableName
from config.values import Duration, HttpUrl, NonEmptyText


def _server_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
        raise ValueError("a server's name should have only English letters, digits, _ and -")
    return name


McpServerName = Annotated[str, AfterValidator(_server_name)]


def mounted_name(server: str, tool: str) -> str:
    """The name by which the model calls a server's tool."""
    return re.sub("[^A-Za-z0-9_-]", "_", f"{server}_{tool}")[:64]


class McpServer(TomlTable):
    """An [mcp_servers.NAME] table: a command to run, or a URL."""

    command: NonEmptyText | None = None
    args: tuple[str, ...] = ()
    env: dict[VariableName, str] = Field(default_factory=dict)
    secret_env: tuple[VariableName, ...] = ()  # DocMind's variables that the command is given
    url: HttpUrl | None = None
    url_env: VariableName | None = None  # in place of a URL that holds a secret
    token_env: VariableName | None = None  # holds a bearer token
    headers_env: dict[NonEmptyText, VariableName] = Field(default_factory=dict)  # by header
    tools: tuple[NonEmptyText, ...] = Field(min_length=1)
    read_only: bool | tuple[NonEmptyText, ...] = False  # all of its tools, or those that are named
    timeout_seconds: Duration | None = None

    _secrets: dict[str, SecretStr] = PrivateAttr(default_factory=dict)
    _folder: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(map(bool, [self.command, self.url, self.url_env])) != 1:
            raise ValueError("give one of command, url and url_env")
        if not self.command and (self.args or self.env or self.secret_env):
            raise ValueError("args, env and secret_env go with command, not with url")
        if self.command and (self.token_env or self.headers_env):
            raise ValueError("token_env and headers_env go with url, not with command")
        for name in self.read_only if isinstance(self.read_only, tuple) else ():
            if name not in self.tools:
                raise ValueError(f'read_only: "{name}" is not among its tools')
        return self

    def is_read_only(self, tool: str) -> bool:
        return tool in self.read_only if isinstance(self.read_only, tuple) else self.read_only

    @property
    def variables(self) -> list[str]:
        """The names of the variables that hold its secrets."""
        single = filter(None, [self.url_env, self.token_env])
        return [*self.secret_env, *single, *self.headers_env.values()]

    @property
    def secrets(self) -> dict[str, str]:
        """The values of those of `variables` that are set."""
        return {name: value.get_secret_value() for name, value in self._secrets.items()}

    @property
    def folder(self) -> Path:
        """Where its command runs."""
        return self._folder

    def loaded(self, given: Mapping[str, str], folder: Path) -> Self:
        """A copy with its secrets from `given`, whose command runs in `folder`."""
        copy = self.model_copy()
        found = {name: given.get(name, given.get(name.upper(), "")) for name in self.variables}
        copy._secrets = {name: SecretStr(v.strip()) for name, v in found.items() if v.strip()}
        copy._folder = folder
        return copy
