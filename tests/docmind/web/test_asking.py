"""The Ask page of the real `docmind web`, in Chromium."""

import asyncio
import io

import openpyxl
from playwright.async_api import expect

from tests.support.browser import ask, new_page, press, settled, web_page
from tests.support.model import call, query, say, use
from tests.support.service import run, until

SQL = "SELECT region, sum(amount) AS total FROM sales_data GROUP BY 1 ORDER BY 2 DESC"
MARKUP = "<img src=http://127.0.0.1:9/a> ![b](http://127.0.0.1:9/b) :red[c] $1 or $2"


async def downloaded(page, name):
    async with page.expect_download() as download:
        await press(page, name)
    return (await (await download.value).path()).read_bytes()


async def test_a_conversation(env, model, browser):
    env |= {"LLM_PRICES": "1000,10000", "SQL_APPROVAL_COST": "100000"}
    async with web_page(env) as web:
        page = await new_page(browser)
        await page.goto(web.link)

        # An example question gets a chart, a table, its files and its SQL.
        chart = {"query": SQL, "chart": {"kind": "bar"}, "formats": {"total": "currency:EUR"}}
        model.script(use(call("query_sql_database", chart)), say("华东 leads."))
        await press(page, "What is the sum of amount by product_name in sales_data?")
        await expect(page.get_by_text("华东 leads.")).to_be_visible()
        await expect(page.locator("path[aria-label='华东 · total: €5,370']")).to_be_visible()
        assert not await page.get_by_text("Vega Editor").count()
        await expect(page.locator("td[role=gridcell]").first).to_have_text("华东")
        assert "华东,5370.00" in (await downloaded(page, "CSV")).decode()
        sheet = openpyxl.load_workbook(io.BytesIO(await downloaded(page, "Excel"))).active
        assert (sheet["A2"].value, sheet["B2"].value) == ("华东", 5370)
        await press(page, "SQL")
        await expect(page.get_by_text(SQL)).to_be_visible()
        await page.keyboard.press("Escape")
        await press(page, "Not helpful")
        await page.get_by_role("dialog").get_by_role("textbox").fill("It has test orders.")
        await page.get_by_role("dialog").get_by_role("button", name="Send").click()
        await expect(page.get_by_text("The admins can see your reason")).to_be_visible()

        # A reload in mid-answer loses and doubles nothing, and everyone's words stay text.
        reloaded = asyncio.Event()

        async def slow(request):
            await reloaded.wait()
            return query(f"SELECT '{MARKUP}' AS \"<b>image\", 1 AS n UNION SELECT 'x', 2")

        model.script(slow, say("<b>Bold</b>, and ![a picture](/picture)."))
        await ask(page, MARKUP)
        await until(lambda: len(model.requests) == 3)
        await page.reload()
        await expect(page.get_by_role("button", name="Stop")).to_be_visible()
        reloaded.set()
        await expect(page.get_by_text("<b>Bold</b>")).to_have_count(1)
        await expect(page.locator(".said", has_text=MARKUP)).to_have_count(1)
        assert len(model.requests) == 4
        assert not await page.get_by_test_id("stMain").locator("img, b").count()

        model.script(lambda request: asyncio.Event().wait())
        await press(page, "New conversation")
        await expect(page.get_by_text("What would you like to know?")).to_be_visible()
        await ask(page, MARKUP)
        await until(lambda: len(model.requests) == 5)
        await press(page, "Stop")
        await expect(page.get_by_text("Stopped, as you asked.")).to_be_visible()

        # A choice, which leads to a costly query and its approval.
        choices = {"question": "Which ones?", "options": ["A few", "**All** of them"]}
        costly = "SELECT max(a.n) FROM generate_series(1, 20000) a(n), generate_series(1, 2e3) b"
        model.script(use(call("ask_user", choices)), query(costly))
        await ask(page, "Count the pairs")
        await press(page, "**All** of them")
        await expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()
        await press(page, "Cancel")
        await expect(page.locator(".said")).to_have_count(4)
        await expect(page.locator(".working")).to_have_count(0)

        # A file is a table, at a phone's width too.
        await page.set_viewport_size({"width": 375, "height": 740})
        own = {"query": "SELECT sum(worth) AS worth FROM deals", "source": "thread"}
        model.script(use(call("query_sql_database", own)), say("They are worth 42."))
        file = {"name": "deals.csv", "mimeType": "text/csv", "buffer": b"deal,worth\na,40\nb,2\n"}
        await settled(page)
        async with page.expect_response(lambda response: "upload_file" in response.url):
            await page.locator("input[type=file]").set_input_files(file)
        await ask(page, "What are they worth?")
        await expect(page.get_by_text("They are worth 42.", exact=True)).to_be_visible()
        assert await page.locator("section[data-testid=stMain], .stMain").evaluate(
            "main => main.scrollWidth <= main.clientWidth"
        )
        assert not [
            url for url in page.requested if not url.startswith((web.url, "blob:", "data:"))
        ]
        assert "Traceback" not in web.log() and '"error"' not in web.log()

    records = (await run(env, "audit", "--json")).lines[::-1]
    outcomes = ["answered", "answered", "stopped", "answered", "paused", "cancelled", "answered"]
    assert [each["outcome"] for each in records] == outcomes
    first = records[0]
    assert (first["user"], first["name"], first["cost"]) == ("web:operator", "Operator", 0.4)
    assert first["reasons"] == {"web:operator": "It has test orders."}
