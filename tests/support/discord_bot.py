"""The Discord gateway and courier on their own, with a desk that only takes notes."""

import asyncio
from contextlib import asynccontextmanager, suppress

from redis.exceptions import ConnectionError as RedisDown

from bots.discord.receiving.gateway import DiscordGateway
from bots.discord.sending.sender import DiscordSender
from bots.platform import Reply, Thread
from bots.post_log import PostLog
from config.settings import Settings
from graph.answer import Answer, Step
from tests.support.service import until
from tests.support.strategies import result_of

STEPS = (Step(node="agent", state="respond"),)
SALES = result_of(
    "region product #amount", [("华东", "智能助手", "1800.00"), ("华北", "BI", "-9.50")]
)
USUAL = Answer(text="East leads.", results=(SALES,), sources=("sales_data",), steps=STEPS)


class NotingIngress:
    def __init__(self):
        self.requests = []
        self.submissions = 0
        self.presses = []
        self.reply = Reply(text="Noted.")
        self.down = False
        self._threads = {}

    @property
    def texts(self):
        return [request.question.text for request in self.requests]

    async def submit(self, request):
        self.submissions += 1
        if self.down:
            raise RedisDown
        if any(known.question.id == request.question.id for known in self.requests):
            return False
        self.requests.append(request)
        thread = Thread(starter=request.question.asker, own=request.own_thread)
        self._threads.setdefault(request.question.thread_id, thread)
        return True

    async def thread(self, thread_id):
        return self._threads.get(thread_id)

    async def press(self, action, question_id, user):
        if self.down:
            raise RedisDown
        self.presses.append((action, question_id, user))
        return self.reply

    async def received(self, text):
        await until(lambda: text in self.texts)
        return self.requests[self.texts.index(text)]


class Bot:
    """A worker's part, one call at a time."""

    def __init__(self, discord, redis):
        self.ingress = NotingIngress()
        self.sender = DiscordSender(settings_for(discord), redis)
        self._redis = redis

    def post_log(self, request):
        return post_log_for(self._redis, request)

    async def prepare(self, text):
        request = await self.ingress.received(text)
        return await self.sender.prepare(request, self.post_log(request))

    async def deliver(self, request, answer=USUAL):
        await self.sender.deliver(request, answer, self.post_log(request))

    async def answer(self, text, answer=USUAL):
        request = await self.prepare(text)
        await self.deliver(request, answer)
        return request


def settings_for(discord, **more):
    return Settings(**{name.lower(): value for name, value in discord.env.items()} | more)


def post_log_for(redis, request):
    async def still_ours():
        pass

    return PostLog(redis, request.question.id, still_ours)


@asynccontextmanager
async def listening(discord, ingress, redis):
    gateway = DiscordGateway(settings_for(discord), ingress, redis)
    task = asyncio.create_task(gateway.listen())
    try:
        await until(lambda: task.done() or (gateway.connected and discord.ready))
        if task.done():
            task.result()
        yield gateway
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
        await until(lambda: not discord.connected)
