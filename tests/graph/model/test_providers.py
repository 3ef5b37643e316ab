"""Each provider's rules, against a stand-in that enforces them."""

import json
from contextlib import aclosing

import pytest
from aiohttp import web
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from pydantic import SecretStr

from config.errors import SetupError
from docmind.cli.doctor.model import model_checks
from graph.context.history import Entry, History, Turn
from graph.model.client import ModelClient
from graph.model.errors import ModelError
from graph.model.replies import tidy
from tests.support.model import Failure, query, say
from tests.support.providers import (
    KEY,
    Azure,
    Bedrock,
    DashScope,
    DeepSeek,
    Gemini,
    Mistral,
    Ollama,
    OpenAI,
    OpenRouter,
    Provider,
    Voyage,
    using,
)
from tests.support.service import asking, settings_from
from tools.documents.embeddings.api import ApiModel

ALL = [OpenAI, Azure, DeepSeek, Gemini, OpenRouter, Mistral, Bedrock, DashScope, Ollama, Provider]
TOOLS = [{"type": "function", "function": {"name": "query_sql_database", "parameters": {}}}]
HELLO = [HumanMessage("Hello")]
# A call from another model, and a note to the model straight after its result.
FOREIGN = [
    *HELLO,
    AIMessage("", tool_calls=[{"name": "query_sql_database", "args": {}, "id": "functions.q:0"}]),
    ToolMessage("华东 leads", tool_call_id="functions.q:0"),
    HumanMessage("Go on"),
]


def model_of(env):
    settings = settings_from(env)
    model = ModelClient(list(filter(None, [settings.endpoint, settings.fallback_endpoint])), 30)
    model.aclose = model.close
    return aclosing(model)


async def turn(model, thread):
    """One question with two calls at once, added to the thread as it would be stored."""
    messages = [HumanMessage("How many?")]
    while True:
        reply = tidy((await model.reply([*thread, *messages], TOOLS, tries=1)).message, {})
        messages += [reply, *(ToolMessage("10", tool_call_id=c["id"]) for c in reply.tool_calls)]
        if not reply.tool_calls:
            stored = History().plus(Turn.of(messages, "How many?")).dump()
            return [*thread, *(each.message() for each in History.load(stored).turns[0].entries)]


@pytest.mark.parametrize("kind", ALL)
async def test_a_thread_goes_on_after_a_restart_with_or_without_tools(kind):
    async with kind() as provider:
        provider.script(query("SELECT '华'", "SELECT 2"), say("十。"), say("A plan."), say("Yes."))
        async with model_of(provider.env) as model:
            thread = await turn(model, FOREIGN[:3])
        async with model_of(provider.env) as model:
            plan = await model.reply([*thread, *HELLO], [])
            thread = await turn(model, thread)
    assert provider.refusals == []
    assert [call["args"]["query"] for call in thread[4].tool_calls] == ["SELECT '华'", "SELECT 2"]
    assert (thread[7].text, plan.message.text, thread[-1].text) == ("十。", "A plan.", "Yes.")
    assert (plan.tokens_in, plan.tokens_out) == (100, 10)
    assert "华东 leads" in str(provider.requests[2])


@pytest.mark.parametrize("first", [OpenAI, DeepSeek, Gemini, OpenRouter])
@pytest.mark.parametrize("second", [OpenAI, DeepSeek, Gemini, Mistral])
async def test_a_fallback_takes_over_in_a_turn_and_hands_the_thread_back(first, second):
    async with first() as one, second() as other:
        one.script(query("SELECT 1"), Failure(503), Failure(503), say("From the first."))
        other.script(query("SELECT 2"), say("From the second."))
        spare = {"LLM_FALLBACK_BASE_URL": other.url, "LLM_FALLBACK_MODEL": other.model}
        async with model_of(one.env | spare) as model:
            thread = await turn(model, await turn(model, []))
    assert (thread[5].text, thread[-1].text) == ("From the second.", "From the first.")
    assert one.refusals == other.refusals == []
    for maker, reader in ((one, other), (other, one)):
        assert [each for each in maker.issued.values() if str(each) in str(reader.requests)] == []


@pytest.mark.parametrize("kind", [OpenAI, DeepSeek, Gemini, Mistral, DashScope])
@pytest.mark.parametrize("named", [False, True])
async def test_a_provider_behind_an_alias_is_named_or_costs_one_refusal(kind, named):
    async with kind() as provider:
        provider.respond = say("Here.")
        env = {"LLM_BASE_URL": provider.url, "LLM_MODEL": "analyst"}
        async with model_of(env | {"LLM_PROVIDER": kind.__name__ if named else ""}) as model:
            replies = [await model.reply(FOREIGN, TOOLS) for _ in range(2)]
    assert [reply.message.text for reply in replies] == ["Here."] * 2
    assert len(provider.refusals) == (0 if named else 1)


def test_an_unknown_provider_is_refused_with_the_choices():
    with pytest.raises(SetupError, match=r"LLM_PROVIDER: should be one of openai, .*gemini"):
        settings_from({"OPENAI_API_KEY": KEY, "LLM_PROVIDER": "gogle"})


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (Provider, {"LLM_MODEL": "gpt-6.1-terra"}),  # a gateway without the Responses API
        (OpenAI, {"LLM_MODEL": "gpt-4.1"}),
        (Azure, {"LLM_MODEL": "gpt-4.1"}),
        (OpenAI, {"LLM_EXTRA_BODY": '{"reasoning_effort": "none"}'}),
    ],
)
async def test_what_works_on_chat_completions_stays_there(kind, changes):
    async with kind() as provider, model_of(provider.env | changes) as model:
        assert (await model.reply(HELLO, TOOLS)).message.text == "You asked: Hello"
    assert "messages" in provider.requests[0] and provider.refusals == []


async def test_each_model_gets_its_own_extra_body_in_its_apis_terms():
    async with OpenAI() as first, Provider() as spare:
        first.script(Failure(500))
        env = first.env | {
            "LLM_EXTRA_BODY": '{"reasoning_effort": "low", "max_completion_tokens": 9}',
            "LLM_FALLBACK_BASE_URL": spare.url,
            "LLM_FALLBACK_MODEL": "spare",
            "LLM_FALLBACK_EXTRA_BODY": '{"top_k": 3}',
        }
        async with model_of(env) as model:
            await model.reply(HELLO, TOOLS, tries=1)
    [one], [other] = first.requests, spare.requests
    assert (one["reasoning"], one["max_output_tokens"]) == ({"effort": "low"}, 9)
    assert other["top_k"] == 3 and "reasoning_effort" not in other


async def test_reasoning_that_the_provider_can_no_longer_read_is_left_out():
    async with OpenAI() as provider, model_of(provider.env) as model:
        provider.script(query("SELECT 1"), say("One."), say("The best is", finish_reason="length"))
        thread = await turn(model, [])
        provider.issued.clear()
        reply = (await model.reply([*thread, *HELLO], TOOLS)).message
    assert (reply.text, reply.response_metadata["finish_reason"]) == ("The best is", "length")


async def test_a_field_that_a_server_writes_but_will_not_read_is_left_out():
    async with Provider() as provider, model_of(provider.env) as model:
        provider.script(query("SELECT 1", reasoning="hmm"), say("One."))
        thread = await turn(model, await turn(model, []))
    assert thread[3].text == "One." and len(provider.refusals) == 1


async def test_reasoning_stored_by_the_first_release_goes_back_to_its_model_alone():
    stored = '{"role": "assistant", "text": "Hi.", "reasoning": {"deepseek-flash": "old"}}'
    thread = [*HELLO, Entry.model_validate_json(stored).message(), *HELLO]
    for kind in (DeepSeek, Provider):
        async with kind() as provider, model_of(provider.env) as model:
            provider.issued["Hi."] = "old"
            await model.reply(thread, TOOLS)
        assert provider.refusals == []


async def test_a_report_follows_a_query_on_bedrock(env):
    async with Bedrock() as provider, asking(using(env, provider)) as ask:
        provider.script(query("SELECT 1"), say("One."), say("How many sales?"))
        provider.script(query("SELECT count(*) FROM sales_data"), say("Ten."), say("Ten sales."))
        await ask("One?")
        assert (await ask("report: sales")).error is None
    assert provider.refusals == []


QUOTA = "You exceeded your current quota, please check your plan and billing details."


def gemini_quota(period, delay):
    details = [{"violations": [{"quotaId": f"RequestsPer{period}"}]}, {"retryDelay": delay}]
    body = [{"error": {"message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}}]
    return lambda request: web.Response(text=json.dumps(body), status=429)


@pytest.mark.parametrize(
    ("kind", "failure", "told"),
    [
        (Gemini, gemini_quota("Minute", "0.1s"), None),
        (DashScope, Failure(429, QUOTA, "insufficient_quota"), None),
        (Provider, Failure(429, "Allocated quota exceeded", "insufficient_quota"), None),
        (Gemini, gemini_quota("Day", "1s"), "quota for today"),
        (OpenAI, Failure(429, QUOTA, "insufficient_quota"), "no credit"),
        (Gemini, Failure(400, "API key not valid. Please pass a valid API key."), "API key"),
    ],
)
async def test_only_a_per_minute_quota_is_tried_again(kind, failure, told):
    async with kind() as provider, model_of(provider.env) as model:
        provider.script(failure, say("Here."))
        if told:
            with pytest.raises(ModelError, match=told):
                await model.reply(HELLO, TOOLS)
        else:
            assert (await model.reply(HELLO, TOOLS)).message.text == "Here."


async def test_a_long_delay_turns_to_the_fallback_at_once():
    async with Gemini() as first, Provider() as spare:
        first.respond = gemini_quota("Minute", "40s")
        env = first.env | {"LLM_FALLBACK_BASE_URL": spare.url, "LLM_FALLBACK_MODEL": "spare"}
        async with model_of(env) as model:
            await model.reply(HELLO, TOOLS)
    assert (len(first.requests), len(spare.requests)) == (1, 1)


@pytest.mark.parametrize("kind", [Azure, Voyage])
async def test_embeddings(kind):
    async with kind() as provider:
        model = ApiModel(provider.url, "embedder", SecretStr(KEY))
        try:
            vectors = await model.embed(["a", "abc"], urgent=True)
        finally:
            await model.close()
    assert vectors.tolist() == [[1, 1], [3, 1]] and provider.refusals == []


@pytest.mark.parametrize("kind", [OpenAI, Gemini])
async def test_doctor_makes_a_round_trip_and_warns_of_a_shutdown(kind):
    async with kind() as provider:
        provider.script(query("SELECT 1"), say("It returned 1."), query("SELECT 1"), Failure(400))
        provider.shutdown_date = "2999-01-31"
        well, warning = await model_checks(settings_from(provider.env))
        provider.shutdown_date = None
        [ill] = await model_checks(settings_from(provider.env))
    assert well.fix is None and provider.refusals == []
    assert warning.warning and "will be shut down on 2999-01-31" in warning.found
    assert ill.fix and not ill.warning and "no reply to a result" in ill.found
