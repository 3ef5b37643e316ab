"""What docmind.toml may hold."""

from collections import Counter
from typing import Any, Literal, Self

import tzlocal
from pydantic import Field, model_validator

from config.access import NOBODY, Access, Profile, Rights, TomlTable, Written
from config.values import TimeZone, time_zone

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


class Verified(TomlTable):
    """A question, with SQL that is known to answer it."""

    question: Written
    sql: Written


class ConfigFile(TomlTable):
    """The whole of docmind.toml."""

    timezone: TimeZone = Field(default_factory=_local_time_zone)
    table_style: TableStyle = "native"
    send_rows_to_model: bool = True  # false holds for every profile
    tools: tuple[Written, ...] = ()  # users' own, as module:name
    glossary: dict[Written, Written] = Field(default_factory=dict)
    verified: tuple[Verified, ...] = ()
    access: Access = Access()
    profiles: dict[Written, Profile] = Field(default_factory=dict)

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

    def rights(self, profile: str) -> Rights:
        """The empty name stands for no profile: a place that is not narrowed."""
        given = (self.profiles[profile] if profile else Rights()).model_dump()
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
