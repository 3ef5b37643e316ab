"""People's names. They are kept apart from the records, so that old records get them too."""

import asyncio
import logging
import math
from collections.abc import Iterable
from typing import cast

from redis.asyncio import Redis

from bots.platform import Request, Sender
from bots.rendering.text import one_line
from config.records import well_formed
from config.settings import Settings
from tools.text import shorten

log = logging.getLogger(__name__)

_DAY = 24 * 60 * 60
_LOOK_UP_SECONDS = 2
_MOST_CHARS = 80


class Names:
    """Each person's latest name, for as long as the audit log keeps their questions."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self._redis = redis
        self._seconds = math.ceil(settings.docmind_audit_days * _DAY)

    async def learn(self, request: Request, sender: Sender) -> None:
        """Notes the asker's name, once a day. It is called after the answer, and never fails.

        The name comes from the sender's optional `name_of`, or else the address's `asker_name`.
        """
        question, key = request.question, _key(request.question.asker)
        if not question.typed:  # a button press or a scheduled run reuses an older request
            return
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                if await self._redis.ttl(key) > self._seconds:
                    return
                look_up = getattr(sender, "name_of", None)
                name = await look_up(request) if look_up else request.address.get("asker_name", "")
                name = shorten(one_line(well_formed(name)), _MOST_CHARS)
                await self._redis.set(key, name, ex=self._seconds + _DAY, nx=not name)
        except Exception as error:
            log.info("the asker's name could not be looked up: %s", type(error).__name__)

    async def of(self, ids: Iterable[str]) -> dict[str, str]:
        """The names that are known."""
        asked = list(dict.fromkeys(ids))
        found = cast(list[bytes | None], await self._redis.mget(map(_key, asked)) if asked else [])
        return {id: name.decode() for id, name in zip(asked, found, strict=True) if name}


def _key(id: str) -> str:
    return f"docmind:name:{id}"
