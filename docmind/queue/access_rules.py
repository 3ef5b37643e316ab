"""Keeps workers to the gateway's access rules.

Each gateway lists a fingerprint of its rules in Redis, and marks the questions that it stores with
it. An entry is removed only by another gateway, so the last rules stay in force while none runs.
docs/access.md has the whole design.
"""

import asyncio
import hashlib
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.errors import SetupError
from config.file import ConfigFile
from config.settings import Settings
from docmind.concurrency import in_background
from docmind.queue.leases import NOW

log = logging.getLogger(__name__)

# Sorted set: "DIGEST ID PARTS" of each gateway → when it last reported, or 0 once it has stopped.
_GATEWAYS = "docmind:gateways"
_KEEP_SECONDS = 365 * 24 * 60 * 60
_POLL_SECONDS = 0.5
_LEAST_SILENCE_SECONDS = 5
_LEAVE_SECONDS = 1

RULES_LUA = f"""
local function announce(entry)
  {NOW}
  redis.call('ZADD', '{_GATEWAYS}', now, entry)
  redis.call('EXPIRE', '{_GATEWAYS}', {_KEEP_SECONDS})
  return now
end
local function digest_of(entry) return string.match(entry, '^%S+') end
-- Whether a worker with the rules `ours` may answer the question that is stored at `key`.
local function may_answer(key, ours)
  local asked_under, agreed = redis.call('HGET', key, 'rules'), true
  local gateways = redis.call('ZRANGE', '{_GATEWAYS}', 0, -1)
  for _, entry in ipairs(gateways) do
    if digest_of(entry) == asked_under then return asked_under == ours end
    agreed = agreed and digest_of(entry) == ours
  end
  if #gateways == 0 and asked_under then return asked_under == ours end
  return agreed
end
"""
_REPORT = f"""{RULES_LUA}
local now, silence = announce(ARGV[1]), tonumber(ARGV[2])
redis.call('ZREMRANGEBYSCORE', '{_GATEWAYS}', 0, silence and now - silence or 0)"""


class RulesDiffer(Exception):
    """The question must be answered under other access rules than this worker's."""


class Fingerprint:
    """Digests of a docmind.toml's access rules: of the whole, and of each part to name it by."""

    def __init__(self, file: ConfigFile) -> None:
        self.parts = {name: _digest(rules) for name, rules in file.access_rules().items()}
        self.digest = _digest(self.parts)


class RulesPublisher:
    """Lists a gateway's rules in Redis, and removes those of gateways that have ended."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        ours = Fingerprint(settings.file)
        self.entry = f"{ours.digest} {uuid.uuid4().hex} {json.dumps(ours.parts)}"
        self._redis = redis
        self._report = redis.register_script(_REPORT)
        self._silence = max(settings.docmind_takeover_seconds, _LEAST_SILENCE_SECONDS)

    @asynccontextmanager
    async def publishing(self) -> AsyncIterator[None]:
        await self._report(args=[self.entry, ""])
        try:
            async with in_background(self._keep_reporting()):
                yield
        finally:
            with suppress(RedisError, TimeoutError):  # else the others remove it once it is silent
                async with asyncio.timeout(_LEAVE_SECONDS):
                    await self._redis.zadd(_GATEWAYS, {self.entry: 0}, xx=True)

    async def _keep_reporting(self) -> None:
        connected_since = last = time.monotonic()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            # During an outage of Redis every gateway is silent. So silence counts only if this
            # one has been heard all the while. A call that an outage holds up is given up.
            if time.monotonic() - last > self._silence / 2:
                connected_since = time.monotonic()
            steady = time.monotonic() - connected_since > self._silence
            with suppress(RedisError, TimeoutError):
                async with asyncio.timeout(self._silence / 2):
                    await self._report(args=[self.entry, self._silence if steady else ""])
                last = time.monotonic()


class RulesCheck:
    """Compares a worker's rules with the gateways'."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self._redis = redis
        self._ours = Fingerprint(settings.file)
        self.gateways_disagree = False

    async def require(self) -> None:
        """Raises SetupError if gateways have published rules, and none has this worker's."""
        entries = cast(list[bytes], await self._redis.zrange(_GATEWAYS, 0, -1))
        digests = {entry.decode().partition(" ")[0] for entry in entries}
        self.gateways_disagree = len(digests) > 1
        if not digests or self._ours.digest in digests:
            return
        ours, theirs = self._ours.parts, json.loads(entries[-1].split(b" ", 2)[2])
        parts = sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name))
        raise SetupError(
            f"This worker's access rules differ from the gateway's (in {', '.join(parts)}), so it "
            "takes no questions. Restart it with the gateway's docmind.toml (see DOCMIND_CONFIG). "
            "If its own rules are the new ones, restart the gateway with them."
        )

    async def until_same(self) -> None:
        said = None
        while True:
            try:
                await self.require()
            except SetupError as error:
                if str(error) != said:
                    log.error("%s", said := str(error))
            except RedisError:
                pass  # the rest of the worker reports an outage
            else:
                break
            await asyncio.sleep(_POLL_SECONDS)
        if said:
            log.info("this worker's access rules are now the gateway's, so it takes questions")

    async def until_different(self) -> None:
        with suppress(SetupError):
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                with suppress(RedisError):
                    await self.require()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
