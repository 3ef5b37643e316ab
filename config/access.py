"""Who may read what: the [access] and [profiles] of docmind.toml."""

import re
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

NOBODY = "none"  # as the default profile, it refuses every place that no profile names

Written = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_PART = r'(?:"(?:[^"]|"")+"|[^.",，]+)'  # a bare comma means two names in one pair of quotes


def name_parts(pattern: str) -> list[str]:
    """The parts of schema.table.column, each as written: quoted, if it was."""
    return [part.strip() for part in re.findall(_PART, pattern)]


def _dotted(least: int, most: int, example: str) -> AfterValidator:
    def check(pattern: str) -> str:
        if not re.fullmatch(rf"{_PART}(?:\.{_PART}){{{least - 1},{most - 1}}}", pattern):
            raise ValueError(f'"{pattern}" should look like {example}')
        return pattern

    return AfterValidator(check)


def _on_a_platform(slack_kinds: str, example: str) -> AfterValidator:
    # Ids only: a name such as "#sales" would match nothing, and leave its place on the default.
    def check(name: str) -> str:
        if not re.fullmatch(rf"slack:[{slack_kinds}][A-Za-z0-9_]+|discord:[0-9]+", name):
            raise ValueError(f'"{name}" should be an id, like "slack:{example}" or "discord:5678"')
        return name

    return AfterValidator(check)


def _within_a_folder(glob: str) -> str:
    if "\\" in glob or {"", ".", ".."} & set(glob.split("/")):
        raise ValueError(f'"{glob}" should be a path within the indexed folder, like "handbook/**"')
    return glob


Person = Annotated[Written, _on_a_platform("UW", "U012")]


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Rights(TomlTable):
    """What a place may read. The defaults narrow nothing."""

    tables: tuple[Annotated[Written, _dotted(1, 2, '"public.sales" or "hr.*"')], ...] | None = None
    hidden_columns: tuple[Annotated[Written, _dotted(2, 3, '"hr.people.salary"')], ...] = ()
    documents: tuple[Annotated[Written, AfterValidator(_within_a_folder)], ...] | None = None
    role: Written | None = None
    disabled_tools: tuple[Written, ...] = ()
    send_rows_to_model: bool = True

    @property
    def has_table_rules(self) -> bool:
        return self.tables is not None or bool(self.hidden_columns)

    def covers(self, earlier: "Rights") -> bool:
        """Whether all that `earlier` allowed is still allowed. In doubt, no."""
        return self.shows(earlier) and self.send_rows_to_model >= earlier.send_rows_to_model

    def shows(self, earlier: "Rights") -> bool:
        """As `covers`, for what people see."""
        return (
            _includes(self.tables, earlier.tables)
            and _includes(self.documents, earlier.documents)
            and _includes(earlier.hidden_columns, self.hidden_columns)
            and _includes(earlier.disabled_tools, self.disabled_tools)
            and self.role == earlier.role
        )


def _includes(wider: Collection[str] | None, narrower: Collection[str] | None) -> bool:
    return wider is None or (narrower is not None and set(narrower) <= set(wider))


class Profile(Rights):
    channels: tuple[Annotated[Written, _on_a_platform("CGD", "C034")], ...] = ()
    users: tuple[Person, ...] = ()
    groups: tuple[Annotated[Written, _on_a_platform("S", "S078")], ...] = ()  # or Discord roles


class Access(TomlTable):
    default: Written | None = None
    admins: tuple[Person, ...] = ()
    workspaces: tuple[Annotated[Written, _on_a_platform("TE", "T012")], ...] = ()  # or servers
