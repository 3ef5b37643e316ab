"""What docmind.toml may hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import tzlocal
from pydantic import Field, model_validator

from config.access import (
    EVERY_SOURCE,
    MAIN_SOURCE,
    NOBODY,
    Access,
    Profile,
    Rights,
    TomlTable,
    split_source,
)
from config.mcp_servers import McpServer, McpServerName
from config.messages import Language
from config.reloading import Stamp
from config.sources import Source, SourceName, path_from
from config.values import NonEmptyText, TimeZone, time_zone

TableStyle = Literal["native", "markdown"]


def _local_time_zone() -> str:
    try:
        return time_zone(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        return "UTC"


def _normalised(table: TomlTable) -> dict[str, Any]:
    """The keys that are not at their defaults. Order and repetition in a list mean nothing."""
    return {
        key: sorted(set(value)) if isinstance(value, tuple) else value
        for key, value in table.model_dump(exclude_defaults=True).items()
    }


class Term(TomlTable):
    """A glossary entry: what a term means, and its other names. A plain string is its meaning."""

    means: NonEmptyText
    also: tuple[NonEmptyText, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Term) else {"means": given}


class Verified(TomlTable):
    """A question, with SQL that is known to answer it."""

    question: NonEmptyText
    sql: NonEmptyText
    source: NonEmptyText = MAIN_SOURCE


class ConfigFile(TomlTable):
    """The whole of docmind.toml."""

    timezone: TimeZone = Field(default_factory=_local_time_zone)
    language: Language | None = None  # left out, the bot follows each question's
    table_style: TableStyle = "native"
    send_rows_to_model: bool = True  # false holds for every profile
    tools: tuple[NonEmptyText, ...] = ()  # users' own, as module:name
    instructions: str = ""  # for the model, in every profile
    glossary: dict[NonEmptyText, Term] = Field(default_factory=dict)
    dbt_manifest: Path | None = None  # of the main source
    sources: dict[SourceName, Source] = Field(default_factory=dict)
    mcp_servers: dict[McpServerName, McpServer] = Field(default_factory=dict)
    verified: tuple[Verified, ...] = ()
    access: Access = Access()
    profiles: dict[NonEmptyText, Profile] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if NOBODY in self.profiles:
            raise ValueError(f'profiles.{NOBODY}: "{NOBODY}" means no access; use another name')
        if self.access.default not in (None, NOBODY, *self.profiles):
            names = ", ".join([*self.profiles, NOBODY])
            raise ValueError(
                f'access.default: there is no profile "{self.access.default}"; choose from {names}'
            )
        named = Counter(
            name for each in self.profiles.values() for name in {*each.channels, *each.users}
        )
        if twice := [name for name, count in named.items() if count > 1]:
            raise ValueError(f"profiles: {', '.join(twice)} may be in one profile only")
        return self

    @model_validator(mode="after")
    def _with_known_sources(self) -> Self:
        if problem := next(self._source_problems(), None):
            raise ValueError(problem)
        return self

    @model_validator(mode="after")
    def _with_known_mcp_servers(self) -> Self:
        for name, profile in self.profiles.items():
            if unknown := [each for each in profile.mcp_servers if each not in self.mcp_servers]:
                raise ValueError(
                    f"profiles.{name}.mcp_servers: there is no [mcp_servers.{unknown[0]}]"
                )
        return self

    def _source_problems(self) -> Iterator[str]:
        for name, source in self.sources.items():
            if name == MAIN_SOURCE and (source.url or source.url_env):
                yield f"sources.{name}: its URL is DATABASE_URL; use another name for this source"
            elif name != MAIN_SOURCE and not (source.url or source.url_env):
                yield f"sources.{name}: needs url or url_env"
        used = {"verified": [each.source for each in self.verified]}
        for name, profile in self.profiles.items():
            used[f"profiles.{name}.sources"] = list(profile.sources)
            for key in ("tables", "hidden_columns"):
                named = [split_source(each)[0] for each in getattr(profile, key) or ()]
                used[f"profiles.{name}.{key}"] = [each for each in named if each != EVERY_SOURCE]
            # Such a pattern would hide nothing, and look as if it did.
            hides_in_main = MAIN_SOURCE in used[f"profiles.{name}.hidden_columns"]
            if hides_in_main and profile.sources and MAIN_SOURCE not in profile.sources:
                yield (
                    f"profiles.{name}.hidden_columns: a pattern without a source is for main, "
                    f'which this profile does not have; start it with "{profile.sources[0]}:"'
                )
        for place, names in used.items():
            for name in names:
                if name not in self.source_names:
                    choices = ", ".join(self.source_names)
                    yield f'{place}: there is no source "{name}"; choose from {choices}'

    @property
    def source_names(self) -> tuple[str, ...]:
        """Main is always first, even where DATABASE_URL is not set."""
        return tuple(dict.fromkeys([MAIN_SOURCE, *self.sources]))

    def beside(self, folder: Path) -> "ConfigFile":
        """With its relative paths taken from `folder`, in which the file lies."""
        sources = {name: each.beside(folder) for name, each in self.sources.items()}
        manifest = self.dbt_manifest and path_from(folder, self.dbt_manifest)
        return self.model_copy(update={"sources": sources, "dbt_manifest": manifest})

    def instructions_for(self, profile: str) -> str:
        own = self.profiles[profile].instructions if profile else ""
        return "\n".join(filter(None, [self.instructions.strip(), own.strip()]))

    def rights(self, profile: str) -> Rights:
        """The empty name stands for no profile: a place that is not narrowed.

        Once there are profiles, only a profile gives an MCP server, or a source other than main.
        """
        given = (self.profiles[profile] if profile else Rights()).model_dump()
        if not self.profiles:
            given["sources"], given["mcp_servers"] = self.source_names, tuple(self.mcp_servers)
        given["send_rows_to_model"] &= self.send_rows_to_model
        return Rights(**{name: given[name] for name in Rights.model_fields})

    def access_rules(self) -> dict[str, Any]:
        """All that decides who may read what, by part, in a form that is equal for equal rules.

        Defaults are left out, so that a release that adds a key keeps the same form.
        """
        parts: dict[str, Any] = {
            f"access.{key}": value for key, value in _normalised(self.access).items()
        }
        if not self.send_rows_to_model:
            parts["send_rows_to_model"] = False
        if len(everyones := self.rights("").sources) > 1:
            parts["sources"] = sorted(everyones)
        if servers := self.rights("").mcp_servers:
            parts["mcp_servers"] = sorted(servers)
        for name, profile in self.profiles.items():
            members = Profile(channels=profile.channels, users=profile.users, groups=profile.groups)
            parts[f"profiles.{name}"] = _normalised(self.rights(name)) | _normalised(members)
        # Someone who is in the groups of two profiles gets the first of them.
        if len(by_group := [name for name, each in self.profiles.items() if each.groups]) > 1:
            parts["the order of profiles with groups"] = by_group
        return parts

    def groups(self, platform: str) -> set[str]:
        """The platform's user groups or roles that profiles name."""
        named = (group for profile in self.profiles.values() for group in profile.groups)
        return {group for group in named if group.startswith(f"{platform}:")}


@dataclass(frozen=True)
class FileOrigin:
    """Where docmind.toml was looked for at the start, and what it held then."""

    path: Path
    stamp: Stamp
    content: ConfigFile
