import pytest

from tests.docmind.queue.scene import Scene
from tests.support.slack import SlackStandIn


@pytest.fixture
async def slack():
    async with SlackStandIn(redeliver_after=1) as stand_in:
        yield stand_in


@pytest.fixture
def env(env, slack):
    return env | slack.env | {"DOCMIND_TAKEOVER_SECONDS": "1"}


@pytest.fixture
def scene(slack, model):
    return Scene(slack, model)


@pytest.fixture(params=[False, True], ids=["plain", "modules"])
def modules(request):
    if request.param:
        request.getfixturevalue("redis_modules_server")  # skips where there are none
    return request.param
