"""Sign-in links and sessions. Redis holds only a hash of each secret."""

import hashlib
import math
import secrets

from redis.asyncio import Redis

from bots.web.person import Person
from config.settings import Settings

_URL = "docmind:web:url"
# How long a person's schedules keep running with the rights from their last sign-in.
_KNOWN_SECONDS = 30 * 24 * 60 * 60


class SignIns:
    """Turns a single-use link, or an identity from a provider, into a session that expires."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self._redis = redis
        self._url = settings.docmind_web_url
        self.session_seconds = math.ceil(settings.docmind_web_session_hours * 3600)

    async def announce(self, url: str, seconds: int) -> None:
        """Tells the workers for a while where the page is, so that they can make links to it."""
        await self._redis.set(_URL, url, ex=seconds)

    async def link(self, person: Person, seconds: float, url: str | None = None) -> str | None:
        """A link that signs the person in once. None if no page is known to run."""
        if not (url := url or self._url or _text(await self._redis.get(_URL))):
            return None
        token = await self._store("link", person, math.ceil(seconds))
        return f"{url.rstrip('/')}/sign-in?token={token}"

    async def redeem(self, token: str) -> Person | None:
        """Uses up a link."""
        stored = await self._redis.getdel(_key("link", token))
        return Person.load(stored) if stored else None

    async def start(self, person: Person) -> str:
        """Starts a session, and returns the secret for its cookie."""
        await self._redis.set(_known(person.id), person.dump(), ex=_KNOWN_SECONDS)
        return await self._store("session", person, self.session_seconds)

    async def person(self, session: str) -> Person | None:
        stored = await self._redis.get(_key("session", session))
        return Person.load(stored) if stored else None

    async def update(self, session: str, person: Person) -> None:
        """Changes what a session holds, without making it last longer."""
        await self._redis.set(_key("session", session), person.dump(), xx=True, keepttl=True)

    async def end(self, session: str) -> None:
        await self._redis.delete(_key("session", session))

    async def last_seen_as(self, id: str) -> Person | None:
        """The person as they last signed in."""
        stored = await self._redis.get(_known(id))
        return Person.load(stored) if stored else None

    async def _store(self, kind: str, person: Person, seconds: int) -> str:
        secret = secrets.token_hex(24)  # no character of it means anything in a chat's markup
        await self._redis.set(_key(kind, secret), person.dump(), ex=seconds)
        return secret


def _key(kind: str, secret: str) -> str:
    return f"docmind:web:{kind}:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()}"


def _known(id: str) -> str:
    return f"docmind:web:person:{id}"


def _text(value: bytes | str | None) -> str | None:
    return value.decode() if isinstance(value, bytes) else value
