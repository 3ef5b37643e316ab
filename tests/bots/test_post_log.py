import asyncio
import random
from contextlib import suppress
from itertools import count

import pytest

from bots.post_log import Post, PostLog
from bots.retries import RateLimited


class Channel:
    """A platform whose calls fail before or after they take effect."""

    def __init__(self, seed=0, rate=0):
        self.messages = {}  # id -> key
        self._ids = count(1)
        self._random, self._rate = random.Random(seed), rate
        self.post = Post(self.send, self.find, self.delete)

    async def _travel(self):
        await asyncio.sleep(self._random.random() * self._rate / 50)
        if self._random.random() < self._rate:
            raise ConnectionError

    async def send(self, key):
        await self._travel()
        self.messages[id_ := str(next(self._ids))] = key
        await self._travel()
        return id_

    async def find(self, key):
        await self._travel()
        return [id_ for id_, its_key in self.messages.items() if its_key == key]

    async def delete(self, id_):
        await self._travel()
        self.messages.pop(id_, None)


async def held():
    pass


async def test_rivals_on_a_failing_platform_leave_one_message(redis):
    async def insist(channel, question):
        while True:
            with suppress(ConnectionError):
                return await PostLog(redis, question, held).once("answer", channel.post)

    for seed in range(25):
        channel = Channel(seed, rate=0.3)
        kept = await asyncio.gather(*(insist(channel, f"q{seed}") for _ in range(3)))
        assert list(channel.messages) == list(set(kept)), seed


async def test_a_first_post_costs_no_search_and_parts_stay_apart(redis):
    channel, post_log = Channel(), PostLog(redis, "q", held)
    post = channel.post._replace(find=None)
    assert [await post_log.once(part, post) for part in ("a", "b", "a")] == ["1", "2", "1"]
    assert len(set(channel.messages.values())) == 2


async def test_a_worker_that_loses_the_thread_during_a_429_does_not_post(redis):
    sends = 0

    async def send(key):
        nonlocal sends
        sends += 1
        raise RateLimited(0.01)

    async def check():
        if sends == 2:
            raise PermissionError

    with pytest.raises(PermissionError):
        await PostLog(redis, "q", check).once("answer", Channel().post._replace(send=send))
    assert sends == 2


async def test_a_log_that_began_empty_knows_its_own_writes_and_a_rivals_post(redis):
    channel, post_log = Channel(), PostLog(redis, "q", held, empty=True)
    assert (await post_log.attempted("a"), await post_log.recall("route")) == (False, None)
    await post_log.once("a", channel.post)
    await post_log.note("route", "direct")
    assert await post_log.attempted("a")
    assert [await post_log.recall(name) for name in ("a", "route")] == ["1", "direct"]
    rivals = await PostLog(redis, "q", held).once("b", channel.post)
    assert await post_log.once("b", channel.post) == rivals and len(channel.messages) == 2
