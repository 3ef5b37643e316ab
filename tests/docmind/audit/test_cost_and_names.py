import pytest
from genai_prices import Usage, calc_price

from config.errors import SetupError
from docmind.audit.cost import PriceList
from docmind.audit.log import AuditLog
from graph.answer import Step
from tests.support.service import serving, settings_from, until
from tests.support.slack import SlackStandIn

MODELS = {"LLM_BASE_URL": "http://gateway", "LLM_MODEL": "gpt-4o", "LLM_FALLBACK_MODEL": "ours"}


def asked(model):
    return Step(
        node="agent", state="", tokens_in=1000, tokens_cached=400, tokens_out=50, model=model
    )


def test_a_call_is_priced_by_its_own_model_and_an_unknown_price_is_not_zero():
    usage = Usage(input_tokens=1000, cache_read_tokens=400, output_tokens=50)
    listed = float(calc_price(usage, "gpt-4o").total_price)
    prices = PriceList(settings_from(MODELS))
    assert prices.cost([asked("gpt-4o")]) == pytest.approx(listed) and listed > 0
    assert prices.cost([asked("gpt-4o"), asked("ours")]) is None
    assert prices.cost([]) == 0

    prices = PriceList(settings_from(MODELS | {"LLM_FALLBACK_PRICES": "10, 100, 1"}))
    assert prices.cost([asked("gpt-4o"), asked("ours")]) == pytest.approx(listed + 0.0114)
    assert PriceList(settings_from(MODELS | {"LLM_PRICES": "0,0"})).cost([asked("gpt-4o")]) == 0
    for wrong in ("1", "-1,2", "$1,$2", "1,2,3,4", "nan,1"):
        with pytest.raises(SetupError, match="LLM_PRICES: should be dollars"):
            settings_from(MODELS | {"LLM_PRICES": wrong})


async def test_a_name_is_asked_of_slack_once(env, redis):
    log = AuditLog(redis, settings_from(env))
    async with SlackStandIn() as slack, serving(env | slack.env):
        thread = await slack.mention("One?")
        await slack.say("Two?", thread=thread)
        await until(lambda: len(slack.answers("C1", thread)) == 2)
    assert [each.entry.name async for each in log.read()] == ["Person U1"] * 2
    assert len(slack.called("users.info")) == 1
