import pytest

from tests.support.browser import CHROMIUM, chromium
from tests.support.openid import OpenIdProvider


@pytest.fixture
async def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH; on Debian, apt-get install chromium")
    async with chromium() as running:
        yield running


@pytest.fixture
async def provider():
    async with OpenIdProvider() as running:
        yield running
