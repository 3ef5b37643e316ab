"""How a platform describes itself to the registry in `docmind/platforms.py`.

`docmind --help` imports every platform's spec, so a spec imports its SDK only inside functions.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from config.platforms import PlatformConfig

if TYPE_CHECKING:
    from redis.asyncio import Redis

    from bots.platform import Gateway, Ingress, Sender
    from config.checks import Check
    from config.settings import Settings


class Adapter(NamedTuple):
    """The code that talks to a platform: its gateway, its sender and its doctor checks."""

    gateway: "Callable[[Settings, Ingress, Redis], Gateway]"
    sender: "Callable[[Settings, Redis], Sender]"
    check: "Callable[[Settings], Awaitable[list[Check]]]"


@dataclass(frozen=True, kw_only=True)
class PlatformSpec(PlatformConfig):
    """All that the rest of DocMind knows about one platform."""

    adapter: Callable[[], Adapter]  # called only if the platform is set up
    # Returns the text of `docmind setup NAME`. Its first argument is a function that loads the
    # settings. Any others are the command's options, and its docstring is the command's help.
    setup: Callable[..., Awaitable[str]]
    # Whether its sender's `prepare` opens a direct message with the asker of a request that has a
    # notice and no address. Without that, its admins are told nothing.
    opens_direct_messages: bool = False
