import pytest

from tests.support.model import Failure, ScriptedModel, say
from tests.support.service import asking


@pytest.mark.parametrize(
    ("said", "told"),
    [("gemma does not support tools", "cannot call tools"), ("Model Not Exist", "LLM_MODEL")],
)
async def test_a_refusal_with_a_known_cause_names_its_fix(ask, model, said, told):
    model.script(Failure(400, said))
    assert told in (await ask("Hello")).error


@pytest.mark.parametrize(("host", "by"), [("127.0.0.2", "proxy"), ("127.0.0.1", "model")])
async def test_only_a_model_elsewhere_is_reached_through_the_proxy(
    env, model, monkeypatch, host, by
):
    async with ScriptedModel() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        proxy.script(say("proxy"))
        model.script(say("model"))
        async with asking(env | {"LLM_BASE_URL": model.url.replace("127.0.0.1", host)}) as ask:
            assert (await ask("Hello")).text == by
