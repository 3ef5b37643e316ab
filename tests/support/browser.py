"""The real `docmind web`, and headless Chromium to use it with."""

import asyncio
import re
import shutil
from contextlib import asynccontextmanager

from tests.support.service import spawned

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 60_000  # milliseconds; it only matters on a machine under load


@asynccontextmanager
async def web_page(env, *arguments):
    """The running command, with `link` and `url`."""
    command = (*(arguments or ["web"]), "--port", "0")
    async with spawned(env, *command, stdout=asyncio.subprocess.PIPE) as process:
        first = (await process.stdout.readline()).decode()
        process.link, process.url = re.search(r"(http://[^/]+)\S+", first).group(0, 1)
        yield process


@asynccontextmanager
async def chromium():
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=PATIENCE)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=CHROMIUM) as browser,
    ):
        yield browser


async def new_page(browser, **options):
    """It has no cookies, and reaches only loopback. `page.requested` lists its requests."""
    context = await browser.new_context(**{"viewport": {"width": 1280, "height": 1600}, **options})
    context.set_default_timeout(PATIENCE)
    await context.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())
    page = await context.new_page()
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    return page


async def settled(page):
    """Waits until Streamlit has drawn the page."""
    await page.locator('[data-test-script-state="notRunning"]').wait_for()


async def ask(page, text):
    await page.get_by_test_id("stChatInputTextArea").fill(text)
    await page.get_by_test_id("stChatInputSubmitButton").click()


async def press(page, name):
    await page.get_by_role("button", name=name).last.click()


async def go_to(page, name):
    await page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    await page.get_by_role("heading", name=name).first.wait_for()
