import asyncio

import pytest
from aiohttp import web

from tests.support.model import echo, say
from tests.support.service import serving, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown


@pytest.fixture
async def slack():
    async with SlackStandIn() as stand_in:
        yield stand_in


async def said(slack, thread, count=1):
    await until(lambda: len(slack.answers("C1", thread)) >= count)
    return [shown(each) for each in slack.answers("C1", thread)]


async def test_a_long_question_is_refused_in_its_language(env, slack, model):
    async with serving(env | slack.env | {"DOCMIND_MAX_QUESTION_CHARS": "1000"}):
        [english] = await said(slack, await slack.mention("a" * 1001))
        [chinese] = await said(slack, await slack.mention("长" * 1001))
        assert "limit is 1,000 characters" in english and "上限是 1,000" in chinese
        assert not model.requests
        assert "You asked" in (await said(slack, await slack.mention("a" * 1000)))[0]


async def test_the_thirty_first_question_in_a_minute_is_refused_to_that_person(env, slack):
    threads = [await slack.mention("help") for _ in range(31)]
    other = await slack.mention("mine", user="U2")
    async with serving(env | slack.env):
        answers = [(await said(slack, thread))[0] for thread in threads]
        assert await said(slack, other) == ["You asked: mine"]
    assert sum("limit of 30 questions a minute" in each for each in answers) == 1


async def test_a_full_thread_refuses_without_waiting_its_turn(env, slack, model):
    go = asyncio.Event()

    async def slowly(request):
        await go.wait()
        return echo(request)

    model.respond = slowly
    async with serving(env | slack.env | {"DOCMIND_MAX_BACKLOG": "2"}):
        thread = await slack.mention("one")
        for text in ("two", "three"):
            await slack.say(text, thread=thread)
        assert "already has 2 questions waiting" in (await said(slack, thread))[0]
        go.set()
        await said(slack, thread, 3)
        await slack.say("four", thread=thread)
        answers = (await said(slack, thread, 4))[1:]
    assert answers == [f"You asked: {text}" for text in ("one", "two", "four")]


async def test_the_budget_counts_the_whole_prompt_when_the_provider_does_not(env, slack, model):
    model.respond = lambda _: web.json_response({"choices": [{"message": say("Hello.")}]})
    async with serving(env | slack.env | {"DOCMIND_DAILY_TOKENS": "500"}):
        assert await said(slack, await slack.mention("one")) == ["Hello."]
        assert "is used up" in (await said(slack, await slack.mention("two")))[0]


async def test_the_daily_budget_outlives_a_restart_and_spares_commands(env, slack, model):
    env |= slack.env | {"DOCMIND_DAILY_TOKENS": "200"}  # a call costs 110
    async with serving(env):
        for text in ("one", "two"):
            assert await said(slack, await slack.mention(text)) == [f"You asked: {text}"]
    async with serving(env):
        assert "200 model tokens is used up" in (await said(slack, await slack.mention("more")))[0]
        assert "sales_data" in (await said(slack, await slack.mention("tables")))[0]
    assert len(model.requests) == 2
