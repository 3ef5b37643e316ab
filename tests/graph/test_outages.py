"""A model that fails."""

import asyncio

import pytest
from aiohttp import web

from graph.model import client
from tests.support.model import Failure, ScriptedModel, query, say
from tests.support.service import asking


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between tries, noted and skipped."""
    noted = []

    async def sleep(seconds):
        noted.append(seconds)

    monkeypatch.setattr(client, "sleep", sleep)
    return noted


def body(text, **options):
    return lambda request: web.Response(text=text, content_type="application/json", **options)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(429),
        Failure(503),
        body("\n\n"),
        body('{"choices": [{"mess'),
        body('{"error": {"message": "overloaded"}}'),
        body("{}", status=429, headers={"Retry-After": "600"}),
        say("Half an", finish_reason="insufficient_system_resource"),
    ],
)
async def test_passing_errors_are_retried(ask, model, pauses, failure):
    model.script(*[failure] * 5, say("Here."))
    answer = await ask("Hello")
    assert (answer.text, answer.model_calls) == ("Here.", 1)
    assert sum(pauses[:3]) < 15 and pauses[0] < pauses[4]


@pytest.mark.parametrize(
    "failure",
    [
        body("{}", status=429, headers={"Retry-After": "37"}),
        body('[{"error": {"details": [{"retryDelay": "37s"}]}}]', status=429),
        Failure(429, "You exceeded your current quota. Please retry in 37.0s."),
    ],
)
async def test_the_delay_that_a_provider_asks_for_is_heeded(ask, model, pauses, failure):
    model.script(failure, say("Here."))
    assert ((await ask("Hello")).text, pauses) == ("Here.", [37])


async def test_a_hanging_call_times_out(env, model):
    model.script(lambda request: asyncio.sleep(60))
    async with asking(env | {"LLM_TIMEOUT_SECONDS": "2"}) as ask:
        assert (await ask("Hello")).text == "You asked: Hello"


async def test_the_fallback_takes_over_without_the_first_models_reasoning(env, model):
    model.script(query("SELECT 1", reasoning_content="mine"))
    model.respond = Failure(500)
    async with ScriptedModel() as spare:
        spare.script(say("From the spare."))
        env |= {"LLM_FALLBACK_BASE_URL": spare.url, "LLM_FALLBACK_MODEL": "spare"}
        async with asking(env) as ask:
            assert (await ask("Hello")).text == "From the spare."
    assert len(model.requests) == 7
    assert "reasoning_content" not in str(spare.requests)


@pytest.mark.parametrize(
    ("failure", "said", "tries"),
    [
        (Failure(401, "Incorrect API key: sk-test-0123456789"), "API key", 1),
        (Failure(402), "no credit", 1),
        (Failure(429, "pay up", "insufficient_quota"), "no credit", 1),
        (Failure(404), "LLM_MODEL", 1),
        (Failure(422), "refused", 1),
        (say("", finish_reason="content_filter"), "filter", 1),
        (Failure(500), "several times", 6),
    ],
)
async def test_lasting_errors_are_said_plainly(ask, model, failure, said, tries):
    model.script(*[failure] * tries)
    answer = await ask("Hello")
    assert said in answer.error and "sk-test" not in answer.model_dump_json()
    assert len(model.requests) == tries
    assert (await ask("Again")).text == "You asked: Again"


async def test_the_key_and_the_extra_body_are_sent(env, model):
    async with asking(env | {"LLM_API_KEY": "sk-ours", "LLM_EXTRA_BODY": '{"top_k": 3}'}) as ask:
        await ask("Hello")
    [request] = model.requests
    assert (model.authorization, request["top_k"]) == ("Bearer sk-ours", 3)
    assert "extra_body" not in request
