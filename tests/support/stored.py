"""A sample of all that DocMind stores, in a form that any Redis can load.

python -m tests.support.stored      writes tests/data/format-N for today's format, if it is new
"""

import asyncio
import base64
import gzip
import json
import shutil
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

from bots.web.person import Person
from bots.web.sign_ins import SignIns
from config.records import FORMAT
from docmind.app.serve import serve
from docmind.concurrency import in_background
from docmind.queue.inbox import Inbox
from docmind.storage.redis_store import open_store
from docmind.storage.schedules import Schedules
from tests.support.model import ScriptedModel, call, query, say, use
from tests.support.servers import GUARD_DATA, private_postgres, private_redis
from tests.support.service import configured, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import buttons_of
from tests.tools.documents.support import EmbeddingsApi
from tools.documents.library import Library

DATA = Path(__file__).parents[1] / "data"
RULES = 'timezone = "UTC"\n[access]\nadmins = ["slack:U1", "web:ann@example.com"]'
SOURCES = '\n[sources.copy]\nurl_env = "COPY_URL"'  # since format 2
# Some records hold their own time of expiry, and a sample must outlive it.
SETTINGS = {"SQL_APPROVAL_COST": "500"} | {
    f"DOCMIND_{kind}_DAYS": "20000" for kind in ("AUDIT", "RESULT", "THREAD")
}
ANN = Person(id="web:ann@example.com", name="Ann")
# So that threads also hold what their tables were picked for.
_WIDE = "".join(f"CREATE TABLE misc_{n} (n int, remark text);" for n in range(200))
_BEST = "SELECT product_name, amount FROM sales_data ORDER BY amount DESC LIMIT 2"
_COSTLY = "SELECT count(*) FROM generate_series(1, 300) a, generate_series(1, 300) b"


async def restore(folder, checkpointer, redis, home):
    """Loads a sample, and returns the Slack messages that have buttons, and a web session."""
    sample = json.loads(gzip.decompress((folder / f"redis-{checkpointer}.json.gz").read_bytes()))
    for command, key, *values in sample["commands"]:
        await redis.execute_command(command, key, *map(base64.b64decode, values))
    shutil.unpack_archive(folder / "index.zip", home / "index")
    return sample["messages"]


async def _command(redis, key):
    """The command that writes the key again, with its values in base64."""
    match await redis.type(key):
        case b"string":
            command, values = "SET", [await redis.get(key)]
        case b"hash":
            command, values = "HSET", chain(*(await redis.hgetall(key)).items())
        case b"list":
            command, values = "RPUSH", await redis.lrange(key, 0, -1)
        case b"set":
            command, values = "SADD", await redis.smembers(key)
        case b"zset":
            scored = await redis.zrange(key, 0, -1, withscores=True)
            command, values = "ZADD", chain(*((repr(n).encode(), each) for each, n in scored))
        case _:
            text = await redis.eval("return redis.call('JSON.GET', KEYS[1])", 1, key)
            command, values = "JSON.SET", [b"$", text]
    return [command, key.decode(), *(base64.b64encode(value).decode() for value in values)]


def over_thread(sql):
    return use(call("query_sql_database", {"query": sql, "source": "thread"}))


async def _said(slack, text, channel, **fields):
    before = len(slack.answers(channel))
    await slack.say(text, channel=channel, **fields)
    return (await until(lambda: slack.answers(channel)[before:]))[0]


async def _since_format_2(settings, redis, slack, model):
    """Stores a thread's table, a chain, a paused alert, notes, a reason and a web conversation."""
    said = partial(_said, slack)
    model.script(over_thread("SELECT count(*) FROM deals"), say("Some deals."))
    await said("Count these", "D5", files=[slack.file("deals.csv", b"deal,paid\na,40\nb,2\n")])

    model.script(use(call("query_sql_database", {"query": _BEST, "source": "copy"})), say("Two."))
    model.script(over_thread("SELECT max(amount) * 10 AS tenfold FROM r1"), say("More."))
    for text in ("The copy's best", "Tenfold", "save as verified: Ten best", "feedback: Too high"):
        await said(text, "D6")
    await slack.press(await said("schedule: 0 9 * * * if tenfold > 1", "D6"), "confirm")
    schedules = Schedules(redis)
    [alert] = await until(lambda: schedules.listed("slack:D6"))
    await schedules.pause(alert.id)
    await schedules.run_now(alert, Inbox(redis, settings), "first")

    for user, channel, note in (("U1", "D7", "Prices are in yuan."), ("U2", "D9", "Skip tests.")):
        model.script(use(call("remember", {"note": note})), say("Noted."))
        await slack.press(await said("Remember that", channel, user=user), "confirm", user=user)
    proposal = await until(lambda: [m for m in slack.answers("D1") if "accept" in buttons_of(m)])
    model.script(use(call("ask_user", {"question": "Which?", "options": ["North", "South"]})))
    options = await said("Sales there", "D8")

    session = await SignIns(redis, settings).start(ANN)
    model.script(query(_BEST), say("On the page."))
    await Inbox(redis, settings).submit(ANN.request("first", "1", "The page's best"))
    await idle(redis)
    return {"proposal": proposal[0], "options": options, "session": session}


async def idle(redis):
    async def is_idle():
        return not await redis.zcard("docmind:waiting")

    await until(is_idle)


async def _converse(env, slack, model):
    said = partial(_said, slack)
    model.script(query(_BEST), say("The best sale is 1800.00."))
    # The sample's pause must still be waiting in a century.
    settings = settings_from(env).model_copy(update={"docmind_approval_minutes": 6e7})
    async with open_store(settings, print) as store:
        async with in_background(serve(settings, store)):
            answer = await said("The two best sales", "D1")
            await slack.press(answer, "verify")
            await slack.press(answer, "down")
            await slack.press(await said("schedule: 0 9 * * 1", "D1"), "confirm")
            await until(lambda: len(slack.answers("D1")) == 3)
            newer = await _since_format_2(settings, store.redis, slack, model)
            model.script(query(_COSTLY))
            paused = await said("How many pairs?", "D2")
        async with in_background(serve(settings, store, "gateway")):
            await slack.say("A question that waited", channel="D3")
            await slack.acknowledged()
        # Less pydocket's wake-up calls, which the sweep makes again.
        keys = [key for key in sorted(await store.redis.keys()) if b"docmind:docket" not in key]
        commands = [await _command(store.redis, key) for key in keys]
    return {"commands": commands, "messages": {"answer": answer, "paused": paused, **newer}}


async def _write(folder, scratch):
    (scratch / "docs").mkdir()
    (scratch / "docs" / "handbook.md").write_text("# Leave\n\nEveryone has 25 days of vacation.\n")
    async with private_postgres() as postgres:
        database = postgres.create_database((GUARD_DATA / "fixture.sql").read_text("utf-8") + _WIDE)
        for name in ("core", "official"):
            async with (
                private_redis(modules=name == "official") as redis,
                SlackStandIn() as slack,
                ScriptedModel() as model,
            ):
                env = {"DATABASE_URL": database, "REDIS_URL": redis.url, "LLM_MODEL": "scripted"}
                env |= {"LLM_BASE_URL": model.url, "DOCMIND_HOME": str(scratch / "home")}
                env |= {"COPY_URL": database, "LLM_CONTEXT_TOKENS": "6000"}
                env = configured(env | slack.env | SETTINGS, RULES + SOURCES)
                sample = json.dumps(await _converse(env, slack, model), indent=1)
                (folder / f"redis-{name}.json.gz").write_bytes(gzip.compress(sample.encode()))
    async with EmbeddingsApi() as embeddings:
        library = Library(settings_from(env | embeddings.env))
        await library.refresh(scratch / "docs", print)
        await library.close()
    shutil.make_archive(folder / "index", "zip", scratch / "home" / "index")


if __name__ == "__main__":
    new = DATA / f"format-{FORMAT}"
    new.mkdir()  # an existing sample is never replaced
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(_write(new, Path(temporary)))
