"""A real Redis primary and replica, behind one address or watched by a real Sentinel."""

import asyncio
from contextlib import asynccontextmanager, suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

from docmind.embedded.process import HOST, ServerCommand
from docmind.embedded.redis import REDIS
from tests.support.servers import RedisServer, installed, private_redis
from tests.support.service import until

PASSWORD, SENTINEL_PASSWORD = "data-p@ss-word", "sentinel-pass-word"


async def command(server, *words, password=None):
    async with Redis.from_url(server.url, password=password) as client:
        return await client.execute_command(*words)


@asynccontextmanager
async def replicated(modules=False):
    """Yields a primary and its replica, once they are in step."""
    options = ("--appendonly", "no", "--repl-diskless-sync-delay", "0")
    async with (
        private_redis(*options, modules=modules) as primary,
        private_redis(*options, modules=modules) as replica,
    ):
        await command(replica, "REPLICAOF", HOST, primary.port)

        async def in_step():
            return (await command(primary, "INFO")).get("slave0", {}).get("state") == "online"

        await until(in_step)
        yield primary, replica


class OneAddress:
    """A TCP proxy like a managed Redis's address: open connections stay where they are."""

    def __init__(self, primary, replica):
        self.primary, self.replica = primary, replica
        self._relays = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, HOST, 0)
        self.url = f"redis://{HOST}:{self._server.sockets[0].getsockname()[1]}/0"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    async def fail_over(self):
        await command(self.primary, "FAILOVER")

        async def promoted():
            return (await command(self.replica, "INFO"))["role"] == "master"

        await until(promoted)
        await asyncio.sleep(0.3)  # the address follows a little later
        self.primary, self.replica = self.replica, self.primary

    async def _relay(self, reader, writer):
        self._relays.add(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            its_reader, its_writer = await asyncio.open_connection(HOST, self.primary.port)
            await asyncio.gather(_copy(reader, its_writer), _copy(its_reader, writer))


async def _copy(reader, writer):
    try:
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()


class SentinelServer(RedisServer):
    """Watches the primary under the name "main"."""

    def __init__(self, programs, primary):
        super().__init__(programs, ["--sentinel"])
        self._primary = primary

    async def prepare(self):
        (self.folder / "redis.conf").write_text(
            f"bind {HOST}\nport {self.port}\nrequirepass {SENTINEL_PASSWORD}\n"
            f"sentinel monitor main {HOST} {self._primary.port} 1\n"
            f"sentinel auth-pass main {PASSWORD}\n"
            "sentinel down-after-milliseconds main 2000\n"
            "sentinel failover-timeout main 5000\n"
        )
        return ServerCommand(self.command, self.folder, scratch=True)

    async def answers(self):
        """Whether it knows a replica to fail over to."""
        with suppress(RedisError):
            async with Redis.from_url(self.url, password=SENTINEL_PASSWORD) as client:
                replicas = await client.sentinel_slaves("main")
                return any(each["master-link-status"] == "ok" for each in replicas)
        return False


@asynccontextmanager
async def watched(primary, replica):
    """Yields a Sentinel for the two, and gives all three a password."""
    for server in (primary, replica):
        await command(server, "CONFIG", "SET", "masterauth", PASSWORD, "requirepass", PASSWORD)
    async with SentinelServer(await installed(REDIS), primary) as sentinel:
        yield sentinel
