"""What the settings loader must be told about a chat platform, since it knows none by name."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from pydantic import BaseModel

IdKind = Literal["user", "channel", "group", "workspace"]


class IdForm(NamedTuple):
    """The part of an id after "PLATFORM:", as a regular expression and an example for errors."""

    pattern: str
    example: str


@dataclass(frozen=True, kw_only=True)
class PlatformConfig:
    """A platform's variables and ids, and its own checks of them."""

    name: str
    # The variables of the usual set-up. The platform is served when the first of them is set.
    usual_variables: tuple[str, ...]
    ids: Mapping[IdKind, IdForm]  # docmind.toml refuses a kind that is left out
    # Returns a model whose fields are added to Settings, each as a variable.
    settings_model: "Callable[[], type[BaseModel]] | None" = None
    # Says what is missing, given the variables that are set and whether events are to be received.
    missing: Callable[[Collection[str], bool], Iterable[str]] = lambda names, gateway: ()
    # Says which of the variables' values are wrong, without repeating a secret.
    invalid: Callable[[Mapping[str, str]], Iterable[str]] = lambda values: ()

    @property
    def enabling_variable(self) -> str:
        return self.usual_variables[0]
