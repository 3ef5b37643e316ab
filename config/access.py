"""Who may read what: the [access] and [profiles] of docmind.toml."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

from config.platforms import IdKind, PlatformConfig
from config.values import NonEmptyText

NOBODY = "none"  # as the default profile, it refuses every place that no profile names
OPERATOR = "web:operator"  # whoever follows the sign-in link that `docmind web` prints
MAIN_SOURCE = "main"  # DATABASE_URL
THREAD_SOURCE = "thread"  # a chat thread's own files and earlier results
EVERY_SOURCE = "*"  # before the colon of a pattern
SOURCE_NAME = r"\w[\w-]*"


_PART = r'(?:"(?:[^"]|"")+"|[^.",，]+)'  # a bare comma means two names in one pair of quotes


def name_parts(pattern: str) -> list[str]:
    """The parts of schema.table.column, each as written: quoted, if it was."""
    return [part.strip() for part in re.findall(_PART, pattern)]


def split_source(pattern: str) -> tuple[str, str]:
    """The source that a pattern such as billing:shop.invoices is for, and the rest of it."""
    found = re.fullmatch(rf"({SOURCE_NAME}|\*)\s*:\s*(.*)", pattern, re.DOTALL)
    return (found[1], found[2]) if found else (MAIN_SOURCE, pattern)


def _dotted(least: int, most: int, example: str) -> AfterValidator:
    def check(pattern: str) -> str:
        dotted = rf"{_PART}(?:\.{_PART}){{{least - 1},{most - 1}}}"
        if not re.fullmatch(dotted, split_source(pattern)[1]):
            raise ValueError(f'"{pattern}" should look like {example}')
        return pattern

    return AfterValidator(check)


def _id_of(kind: IdKind) -> AfterValidator:
    """Checks an id against the forms of the platforms in the validation context, if any.

    A name such as "#sales" is refused: it would match nothing, and so would leave its channel on
    the default profile without a warning.
    """

    def check(name: str, info: ValidationInfo) -> str:
        platforms: Sequence[PlatformConfig] = info.context or ()
        forms = {each.name: each.ids[kind] for each in platforms if kind in each.ids}
        platform, _, id_ = name.partition(":")
        if platforms and not (platform in forms and re.fullmatch(forms[platform].pattern, id_)):
            examples = " or ".join(f'"{each}:{form.example}"' for each, form in forms.items())
            raise ValueError(f'"{name}" should be an id, like {examples}')
        return name

    return AfterValidator(check)


def _within_a_folder(glob: str) -> str:
    if "\\" in glob or {"", ".", ".."} & set(glob.split("/")):
        raise ValueError(f'"{glob}" should be a path within the indexed folder, like "handbook/**"')
    return glob


Person = Annotated[NonEmptyText, _id_of("user")]


class TomlTable(BaseModel):
    """A table of docmind.toml, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Rights(TomlTable):
    """What a place may read. The defaults allow all of the main source, and no other source."""

    sources: tuple[NonEmptyText, ...] = (MAIN_SOURCE,)
    tables: (
        tuple[Annotated[NonEmptyText, _dotted(1, 2, '"public.sales" or "hr.*"')], ...] | None
    ) = None
    hidden_columns: tuple[Annotated[NonEmptyText, _dotted(2, 3, '"hr.people.salary"')], ...] = ()
    documents: tuple[Annotated[NonEmptyText, AfterValidator(_within_a_folder)], ...] | None = None
    role: NonEmptyText | None = None
    mcp_servers: tuple[NonEmptyText, ...] = ()
    disabled_tools: tuple[NonEmptyText, ...] = ()
    send_rows_to_model: bool = True

    @property
    def has_table_rules(self) -> bool:
        return self.tables is not None or bool(self.hidden_columns)

    def within(self, source: str) -> "Rights":
        """The rights that one source's engine is given: its own patterns, without its name."""

        def its(patterns: Sequence[str]) -> tuple[str, ...]:
            split = map(split_source, patterns)
            return tuple(rest for name, rest in split if name in (source, EVERY_SOURCE))

        tables = None if self.tables is None else its(self.tables)
        return self.model_copy(
            update={"tables": tables, "hidden_columns": its(self.hidden_columns)}
        )

    def covers(self, earlier: "Rights") -> bool:
        """Whether all that `earlier` allowed is still allowed. In doubt, no."""
        return self.shows(earlier) and self.send_rows_to_model >= earlier.send_rows_to_model

    def shows(self, earlier: "Rights") -> bool:
        """Like `covers`, but only for what people see, whatever the model may be sent."""
        by_source = [(self.within(name), earlier.within(name)) for name in earlier.sources]
        return (
            _includes(self.sources, earlier.sources)
            and all(_includes(now.tables, then.tables) for now, then in by_source)
            and all(_includes(then.hidden_columns, now.hidden_columns) for now, then in by_source)
            and _includes(self.documents, earlier.documents)
            and _includes(self.mcp_servers, earlier.mcp_servers)
            and _includes(earlier.disabled_tools, self.disabled_tools)
            and self.role == earlier.role
        )


def _includes(wider: Collection[str] | None, narrower: Collection[str] | None) -> bool:
    return wider is None or (narrower is not None and set(narrower) <= set(wider))


class Profile(Rights):
    """A [profiles.NAME] table: rights, and the channels and people that have them."""

    channels: tuple[Annotated[NonEmptyText, _id_of("channel")], ...] = ()
    users: tuple[Person, ...] = ()
    groups: tuple[Annotated[NonEmptyText, _id_of("group")], ...] = ()  # user groups, or roles
    instructions: str = ""  # for the model, after those of the whole file


class Access(TomlTable):
    """The [access] table: the default profile, the admins and the workspaces that may ask."""

    default: NonEmptyText | None = None
    admins: tuple[Person, ...] = ()
    workspaces: tuple[Annotated[NonEmptyText, _id_of("workspace")], ...] = ()  # or servers

    def is_admin(self, user: str) -> bool:
        return user == OPERATOR or user in self.admins
