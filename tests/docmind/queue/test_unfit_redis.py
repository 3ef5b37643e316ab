"""A Redis that answers, but cannot hold the queue."""

import asyncio

import pytest

from config.errors import SetupError
from docmind.cli.doctor.redis import redis_checks
from docmind.embedded.process import free_port
from tests.support.endpoints import Endpoints
from tests.support.failover import command, replicated
from tests.support.servers import private_redis
from tests.support.service import serving, settings_from


async def refusal(env, url):
    """What the doctor says, after checking that `serve` refuses in the same words."""
    env = env | {"REDIS_URL": url}

    async def serve():
        with pytest.raises(SetupError) as refused:
            async with serving(env, "gateway") as service:
                await asyncio.wait_for(service, 30)
        return str(refused.value)

    [check], said = await asyncio.gather(redis_checks(settings_from(env)), serve())
    assert check.fix == said and not check.warning
    return said


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--maxmemory 1", "Raise maxmemory"),
        ("--user default on nopass ~* +@all resetchannels", "pub/sub channels"),
        ("--user default on nopass ~* +@all resetchannels &docmind:*", "pub/sub channels"),
        ("--user default on nopass ~* &* +@all -@scripting", "ACL refuses"),
        ("--rename-command XAUTOCLAIM gone", "older than 6.2"),
        ("--min-replicas-to-write 1", "NOREPLICAS"),
    ],
)
async def test_the_fault_and_its_fix_are_named(env, options, named):
    async with private_redis(*options.split()) as server:
        assert named in await refusal(env, server.url)


async def test_cluster_is_named(env):
    options = ("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    async with private_redis(*options) as server:
        for url in (server.url, server.url.removesuffix("0") + "1"):
            assert "Cluster mode" in await refusal(env, url)


async def test_a_replica_is_named(env):
    async with replicated() as (_, replica):
        assert "read-only replica" in await refusal(env, replica.url)


async def test_the_suggested_acl_is_enough(env, slack, scene):
    acl = "--user default on nopass ~* +@all -@admin resetchannels"
    async with (
        private_redis(*acl.split(), "&docmind:*", "&docmind:docket:cancel:*") as server,
        serving(env | {"REDIS_URL": server.url}),
    ):
        assert await scene.answered(await slack.mention("hello")) == ["About hello"]


async def test_readiness_names_a_fault_for_as_long_as_it_lasts(env, slack, scene, caplog):
    ends = Endpoints()
    async with replicated() as (server, other), serving(env | ends.env | {"REDIS_URL": server.url}):
        for fault, mend, named in [
            ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "Redis is full"),
            ("ACL SETUSER default resetchannels", "ACL SETUSER default &*", "pub/sub channels"),
            (f"FAILOVER TO 127.0.0.1 {other.port}", "REPLICAOF NO ONE", "read-only replica"),
        ]:
            await ends.become(200, redis=True, database=True, slack=True)
            await command(server, *fault.split())
            assert named in await ends.problem("redis") and named in caplog.text
            await command(server, *mend.split())
        assert await scene.answered(await slack.mention("hello")) == ["About hello"]
