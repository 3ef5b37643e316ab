"""Provider data on a reply, such as reasoning or signatures, that later requests must send back."""

from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import Field

from config.records import Frozen, well_formed

KEY = "attachments"  # in a message's additional_kwargs
# Threads from the first release hold {model name: reasoning_content} under this key instead.
LEGACY_KEY = "reasoning_by"


class Attachments(Frozen):
    """The parts of one reply that go back, unchanged, to the endpoint that made it and no other."""

    endpoint: str  # Endpoint.id
    fields: dict[str, Any] = Field(default_factory=dict)  # of a chat-completions message
    call_fields: dict[str, dict[str, Any]] = Field(default_factory=dict)  # of its calls, by id
    items: list[dict[str, Any]] = Field(default_factory=list)  # of a Responses API output

    @classmethod
    def of(cls, message: BaseMessage) -> "Attachments | None":
        stored = message.additional_kwargs.get(KEY)
        return cls.model_validate(stored) if stored else None

    def as_kwargs(self) -> dict[str, Any]:
        """As plain JSON, so that a checkpoint does not depend on this class."""
        return {KEY: well_formed(self.model_dump(exclude_defaults=True))}

    @property
    def reasoning(self) -> str:
        """The readable reasoning. The length of an encrypted part says little about its tokens."""
        return str(self.fields.get("reasoning_content") or self.fields.get("reasoning") or "")
