"""The chaos run's conversations on the web page, through the gateway that its views call."""

import asyncio
from contextlib import asynccontextmanager

from bots.platform import Attachment
from bots.web.gateway import WebGateway
from bots.web.person import Person, WebAddress
from bots.web.sign_ins import SignIns
from bots.web.transcripts import Transcripts
from docmind.concurrency import in_background
from docmind.queue.dispatch import Dispatcher, open_docket
from docmind.queue.inbox import Inbox
from docmind.service.ingress import RedisIngress
from docmind.storage.redis_store import connect
from docmind.telemetry.tracer import open_tracer
from tools.results import ResultStore


class Page:
    def __init__(self, settings, ingress, redis):
        self.gateway = WebGateway(settings, ingress, redis)
        self.sign_ins = SignIns(redis, settings)
        self.transcripts = Transcripts(redis, settings.thread_seconds)
        self.results = ResultStore(redis, settings.result_seconds)
        self.threads = []

    async def keep_reading(self):
        while True:
            await asyncio.sleep(1)
            for thread in self.threads:
                await thread.read()


@asynccontextmanager
async def open_page(settings, url):
    async with (
        connect(url, patient=True) as redis,
        open_docket(url) as docket,
        open_tracer(settings) as tracer,
    ):
        dispatcher = Dispatcher(docket)
        ingress = RedisIngress(settings, redis, Inbox(redis, settings), dispatcher, {}, tracer)
        page = Page(settings, ingress, redis)
        async with in_background(dispatcher.run()), in_background(page.keep_reading()):
            yield page


def person_id(number):
    return f"web:person{number}@example.com"


class WebThread:
    def __init__(self, page, number):
        self._page, self._person = page, Person(id=person_id(number))
        self._last, self._shown, self._statuses = None, {}, 0
        page.threads.append(self)

    async def ask(self, text, files):
        if not self._last:
            await self._page.sign_ins.start(self._person)
        attached = [Attachment(name=name, content=content) for name, content in files.items()]
        self._last = await self._page.gateway.request(self._person, "chat", text, attached)
        await self._page.gateway.submit(self._last)

    async def redeliver(self):
        await self._page.gateway.submit(self._last)

    async def read(self):
        """Notes each answer with its rows, in the order in which the answers appear."""
        transcripts = self._page.transcripts
        turns = await transcripts.turns(WebAddress(owner=self._person.id, key="chat"))
        for asked, answer, *_ in turns:
            if answer and asked.id not in self._shown:
                results = await self._page.results.get(answer.result_ids)
                self._shown[asked.id] = f"{answer.text} {[each.rows for each in results]}"
        self._statuses = sum([bool(await transcripts.status(each.asked.id)) for each in turns])

    def answers(self):
        return list(self._shown.values())

    def status_lines(self):
        return self._statuses
