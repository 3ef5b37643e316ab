"""The registry of chat platforms. CONTRIBUTING.md says how to add one."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from bots.discord.spec import DISCORD
from bots.slack.spec import SLACK
from bots.spec import Adapter, PlatformSpec
from bots.web.spec import WEB

if TYPE_CHECKING:  # `docmind --help` imports this module, and must stay quick
    from redis.asyncio import Redis

    from bots.platform import Gateway, Ingress, Request, Sender
    from bots.post_log import PostLog
    from config.checks import Check
    from config.settings import Settings
    from graph.answer import Answer

PLATFORMS: list[PlatformSpec] = [SLACK, DISCORD, WEB]


def enabled(settings: "Settings") -> list[PlatformSpec]:
    """The platforms that are set up."""
    return [each for each in PLATFORMS if getattr(settings, each.enabling_variable.lower())]


def configured(settings: "Settings") -> "dict[str, Adapter | Platform]":
    """The adapters of the platforms that are set up, by name. No other's SDK is imported."""
    return {each.name: each.adapter() for each in enabled(settings)}


class Platform(NamedTuple):
    """An `Adapter` as version 0.1 wrote it, when a sender was called a courier."""

    gateway: "Callable[[Settings, Ingress, Redis], Gateway]"
    courier: "Callable[[Settings, Redis], Any]"
    check: "Callable[[Settings], Awaitable[list[Check]]]"

    def sender(self, settings: "Settings", redis: "Redis") -> "Sender":
        return cast("Sender", _CourierAsSender(self.courier(settings, redis)))


class _CourierAsSender:
    """Passes every call on to a courier, whose name for `in_new_thread` is `afresh`."""

    def __init__(self, courier: Any) -> None:
        self._courier = courier

    async def deliver(self, request: "Request", answer: "Answer", post_log: "PostLog") -> None:
        """A courier has no buttons for a question's options, so they are listed under it."""
        if answer.options:
            text = "\n".join([answer.text, "", *(f"- {each}" for each in answer.options)])
            answer = answer.model_copy(update={"text": text, "options": ()})
        await self._courier.deliver(request, answer, post_log)

    def __getattr__(self, name: str) -> Any:
        renamed = name == "in_new_thread" and hasattr(self._courier, "afresh")
        return getattr(self._courier, "afresh" if renamed else name)
