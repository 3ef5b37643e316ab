"""Redis clients that wait through a restart and follow a failover to the new primary."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, ClassVar, cast
from weakref import WeakSet

from redis.asyncio import BlockingConnectionPool, ConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import ConstantBackoff, ExponentialWithJitterBackoff
from redis.commands.core import AsyncScript
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import (
    MasterDownError,
    NoScriptError,
    ReadOnlyError,
    RedisError,
    ResponseError,
)

from config.values import is_sentinel_url
from docmind.concurrency import in_background
from docmind.storage.redis_batches import BatchingRedis

_SENTINEL_POLL_SECONDS = 0.25
_SENTINEL_REPLY_SECONDS = 1
# How a replica refuses a blocking read, a transaction, and (before Redis 7) a script.
_REPLICA_REPLY = re.compile(
    r"UNBLOCKED force unblock"
    r"|(Transaction discarded because of|Error running script .*): +-?(READONLY|MASTERDOWN) "
)


class NotPrimaryError(RedisConnectionError):
    """The server is a replica. This is a connection error so that redis-py connects again."""


class _Cancellable(AbstractConnection):
    """On Python 3.11, redis-py loses a cancellation that comes just as a send completes."""

    async def send_packed_command(self, *args: Any, **kwargs: Any) -> None:
        task = asyncio.current_task()
        before = task.cancelling() if task else 0
        try:
            await super().send_packed_command(*args, **kwargs)
        finally:
            if task and task.cancelling() > before:
                await self.disconnect(nowait=True)  # or the next command would get this reply
                raise asyncio.CancelledError


class _PrimaryOnly(AbstractConnection):
    """A connection that closes when its server turns out to be a replica.

    After a failover behind one address, open connections stay on the demoted server, and only a
    new one reaches the primary. Every reply passes through here, so this also covers scripts,
    pipelines and blocking reads.
    """

    pooled: ClassVar["WeakSet[_PrimaryOnly]"]  # all the connections of this one's pool
    outdated = False

    async def connect(self) -> None:
        """The pool calls this each time it hands the connection out."""
        if self.outdated:
            self.outdated = False
            await self.disconnect(nowait=True)
        if not self.is_connected:
            self.pooled.add(self)
            await super().connect()  # type: ignore[no-untyped-call]

    async def send_packed_command(self, *args: Any, **kwargs: Any) -> None:
        if not self.is_connected:
            await self.connect()  # on a retry, redis-py would not ask Sentinel for the address
        await super().send_packed_command(*args, **kwargs)

    async def read_response(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return await super().read_response(*args, **kwargs)
        except ResponseError as error:
            refused = isinstance(error, ReadOnlyError | MasterDownError)
            if not (refused or _REPLICA_REPLY.match(str(error))):
                raise
        # A replica still answers reads, so the other connections would go on reading old data.
        for other in self.pooled:
            other.outdated = other.is_connected and other is not self
        await self.disconnect(nowait=True)
        raise NotPrimaryError("the server is a read-only replica")


class _Script(AsyncScript):
    """A script that is sent whole if Redis lacks it. A failover could undo a separate loading."""

    async def __call__(self, keys: Any = None, args: Any = None, client: Any = None) -> Any:
        if client is not None:
            return await super().__call__(keys, args, client)
        redis, keys = cast(Redis, self.registered_client), keys or ()
        given = (len(keys), *keys, *(args or ()))
        with suppress(NoScriptError):
            return await redis.evalsha(self.sha, *given)
        return await redis.eval(cast(str, self.script), *given)


class _Client(BatchingRedis):
    def register_script(self, script: Any) -> Any:
        return _Script(self, script)


class _BlockingSentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """Finds the primary through Sentinel, and waits when every connection is in use."""


@asynccontextmanager
async def connect(
    url: str, connections: int = 32, *, patient: bool = False, retries: int = 10
) -> AsyncIterator[Redis]:
    """A client that waits for a free connection, and sits out a quick restart or failover.

    With `patient` it retries through an outage of any length, whatever `retries` says.
    """
    limited = Retry(ExponentialWithJitterBackoff(cap=1, base=0.05), retries)
    options: dict[str, Any] = {
        "max_connections": connections,
        "timeout": None,
        # With a timeout, redis-py on Python 3.11 can swallow a cancellation, and its caller then
        # never ends. TCP keepalive finds a dead server instead.
        "socket_timeout": None,
        "retry": Retry(ConstantBackoff(0.25), retries=-1) if patient else limited,
    }
    async with AsyncExitStack() as stack:
        pool: ConnectionPool
        if is_sentinel_url(url):
            # pydocket gets the same URL and must read it the same way. It has no public parser.
            from docket._redis_sentinel import parse_sentinel_url

            given = parse_sentinel_url(url)
            limits = dict.fromkeys(
                ("socket_timeout", "socket_connect_timeout"), _SENTINEL_REPLY_SECONDS
            )
            sentinel = Sentinel(given.sentinels, sentinel_kwargs=limits | given.sentinel_kwargs)
            await stack.enter_async_context(sentinel)
            options |= {"db": given.db, **given.connection_kwargs}
            pool = _BlockingSentinelPool(given.service_name, sentinel, **options)  # type: ignore[no-untyped-call]
        else:
            pool = BlockingConnectionPool.from_url(url, **options)
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
        client = await stack.enter_async_context(_Client.from_pool(pool))
        await stack.enter_async_context(following_failovers(pool))
        yield client


@asynccontextmanager
async def following_failovers(pool: ConnectionPool) -> AsyncIterator[None]:
    """Makes a pool that has no connections yet leave a server that is no longer the primary."""
    pooled: WeakSet[Any] = WeakSet()
    bases = (_PrimaryOnly, pool.connection_class)
    pool.connection_class = type("Connection", bases, {"pooled": pooled})
    async with AsyncExitStack() as stack:
        if isinstance(pool, SentinelConnectionPool):
            await stack.enter_async_context(in_background(_follow_sentinel(pool, pooled)))
        yield


async def _follow_sentinel(pool: SentinelConnectionPool, pooled: WeakSet[Any]) -> None:
    """Closes the connections to any server but the one that Sentinel names.

    The old primary may hang, or for some seconds accept writes that will be thrown away. Neither
    gives an error that would make a connection ask Sentinel again.
    """
    task = asyncio.current_task()
    while task and not task.cancelling():  # redis-py can swallow a cancellation; see above
        await asyncio.sleep(_SENTINEL_POLL_SECONDS)
        with suppress(RedisError):
            primary = await pool.get_master_address()  # type: ignore[no-untyped-call]
            for connection in list(pooled):
                if connection.is_connected and (connection.host, connection.port) != primary:
                    await connection.disconnect(nowait=True)
