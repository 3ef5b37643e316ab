"""The [sources] of docmind.toml: the databases and folders besides DATABASE_URL."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, SecretStr, model_validator

from config.access import MAIN_SOURCE, SOURCE_NAME, THREAD_SOURCE, TomlTable
from config.values import NonEmptyText, user_path


def _source_name(name: str) -> str:
    if not re.fullmatch(SOURCE_NAME, name):
        raise ValueError("a source's name should have only letters, digits, _ and -")
    if name.lower() == THREAD_SOURCE or (name.lower() == MAIN_SOURCE and name != MAIN_SOURCE):
        raise ValueError(f'"{name.lower()}" is the name of a built-in source; use another name')
    return name


def _variable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):  # not repeated, since it may be the URL
        raise ValueError('should be the name of a variable, like "BILLING_URL"')
    return name


SourceName = Annotated[str, AfterValidator(_source_name)]
VariableName = Annotated[NonEmptyText, AfterValidator(_variable_name)]


class Source(TomlTable):
    """A [sources.NAME] table. Once settings are loaded, `url` also holds the value of `url_env`."""

    url: SecretStr | None = None
    url_env: VariableName | None = None
    description: str = ""
    dbt_manifest: Path | None = None

    @model_validator(mode="after")
    def _one_url(self) -> Self:
        if self.url and self.url_env:
            raise ValueError("give url or url_env, not both")
        return self

    def beside(self, folder: Path) -> "Source":
        """With its relative paths taken from `folder`, in which docmind.toml lies."""
        url = self.url.get_secret_value().strip() if self.url else ""
        if url and is_folder(url, folder):
            url = str(path_from(folder, Path(url)))
        manifest = self.dbt_manifest and path_from(folder, self.dbt_manifest)
        return self.model_copy(
            update={"url": SecretStr(url) if url else None, "dbt_manifest": manifest}
        )


def path_from(folder: Path, path: Path) -> Path:
    return (folder / user_path(path)).absolute()


def is_folder(url: str, start: Path = Path()) -> bool:
    """Whether a source's URL is a path. One that is plainly a path need not exist just now."""
    if url.startswith(("/", "./", "../", "~")):
        return True
    try:
        return "://" not in url and (start / url).is_dir()
    except OSError:  # too long for a path
        return False
