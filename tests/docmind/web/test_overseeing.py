"""The admins' pages of the real `docmind web`, in Chromium, with a provider's sign-in."""

from playwright.async_api import expect

from config.messages import translate
from tests.support.browser import ask, go_to, new_page, press, settled, web_page
from tests.support.model import call, query, say, use
from tests.support.service import configured, run

RULES = """
[glossary]
turnover = "the sum of amount"
[access]
default = "none"
admins = ["web:admin@example.com"]
[profiles.sales]
users = ["web:admin@example.com", "web:seller@example.com"]
tables = ["public.sales_data"]
[profiles.finance]
users = ["web:controller@example.com"]
"""
REGIONS = "SELECT count(DISTINCT region) AS regions FROM sales_data"


async def test_an_admin_oversees_everyone_and_reads_only_under_their_own_rights(
    env, model, browser, provider
):
    env = configured(env, RULES) | provider.env
    async with web_page(env) as web:
        page = await new_page(browser)

        async def sign_in(who, then=""):
            provider.claims = {"email": f"{who}@example.com", "name": f"The {who}"}
            await page.goto(f"{web.url}/sign-in")
            await page.get_by_role("link", name="company account").click()
            await expect(page.get_by_role("button", name=f"The {who}")).to_be_visible()
            if then:
                await page.goto(then)

        async def sees(text):
            await expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()

        await sign_in("controller")
        model.script(query("SELECT total FROM finance.budget"), say("It is 75,000."))
        await ask(page, "What is the budget?")
        await sees("It is 75,000.")
        controllers_thread = page.url

        await sign_in("seller", then=controllers_thread)
        await sees("You have no conversation at this address.")
        await expect(page.get_by_role("link", name="Activity")).to_have_count(0)
        model.script(use(call("cannot_answer", {"reply": "The data has no territories."})))
        await ask(page, "How many territories are there?")
        await sees("The data has no territories.")
        model.script(use(call("remember", {"note": "A territory is a region."})), say("Noted."))
        await ask(page, "Territories are regions")
        await press(page, "Confirm")
        await sees("Proposed to the admins")
        model.script(query(REGIONS), say("Here."))
        await ask(page, "Count the regions")
        await sees("Here.")
        await ask(page, "schedule: 0 9 * * 1")
        await sees("Each run repeats")
        await expect(page.get_by_role("button", name="SQL")).to_have_count(2)
        await press(page, "Confirm")
        await sees("Yes, go ahead")
        await expect(page.locator(".working")).to_have_count(0)

        await sign_in("admin")
        await go_to(page, "Activity")
        await expect(page.get_by_test_id("stMetricValue").first).to_have_text("5")
        await press(page, "Count the regions")
        await sees("Asked before: Territories are regions")
        await press(page, "Back")
        await page.get_by_placeholder("Search questions").fill("the controller")
        await page.keyboard.press("Enter")
        await expect(page.get_by_test_id("stMetricValue").first).to_have_text("1")
        await press(page, "What is the budget?")
        await sees("asked under rights that you do not have")
        await settled(page)
        assert not any(map((await page.content()).count, ("75,000", "75000", "finance.budget")))

        await go_to(page, "Review")
        await sees("A territory is a region.")
        await press(page, "Accept")
        await sees("Kept as note")
        await press(page, "How many territories are there?")
        await sees("The data has no territories.")
        await page.get_by_role("tab", name="Correct the query").click()
        await page.get_by_label("SQL", exact=True).fill("SELECT total FROM finance.budget")
        await press(page, "Save as verified")
        await sees("nothing was saved")
        await page.get_by_label("SQL", exact=True).fill(REGIONS)
        await press(page, "Save as verified")
        await expect(page.get_by_role("button", name="Reopen")).to_be_visible()

        await go_to(page, "Knowledge")
        await press(page, "Edit")
        await page.get_by_role("dialog").get_by_role("textbox").fill("Territories are regions.")
        await page.get_by_role("dialog").get_by_role("button", name="Save note").click()
        await expect(page.locator(".plain", has_text="Territories are regions.")).to_be_visible()
        await expect(page.get_by_text("A territory is a region.")).to_have_count(0)
        for tab, text in (("Verified queries", "How many territories"), ("Glossary", "turnover")):
            await page.get_by_role("tab", name=tab).click()
            await sees(text)

        await go_to(page, "Schedules and alerts")
        await press(page, "Pause")
        await sees("Paused")
        await press(page, "Run now")
        await sees("One run is queued.")
        calls = len(model.requests)
        await page.get_by_role("link", name="Ask").click()
        await ask(page, "How many territories are there?")
        await expect(page.locator("th", has_text="regions")).to_be_attached()
        assert len(model.requests) == calls
        await go_to(page, "Schedules and alerts")
        await sees("(posted)")
        await press(page, "Remove")
        await press(page, "Remove for good")
        await sees("Nothing is scheduled.")

        await go_to(page, "Health")
        await sees("main: PostgreSQL")
        await sees("Redis: reachable")
        await expect(page.get_by_test_id("stMetricValue").first).to_have_text("1")

        await sign_in("seller", then=f"{web.url}/activity")
        await page.get_by_role("dialog").get_by_role("button").first.click()  # "Page not found"
        await expect(page.get_by_role("button", name="Count the regions")).to_be_visible()
        await expect(page.get_by_text("What is the budget?")).to_have_count(0)
        await press(page, "The seller")
        await page.get_by_role("combobox").click()
        await page.get_by_role("option", name="中文").click()
        await press(page, translate("zh", "Sign out"))
        await sees("You are signed out")
        await page.reload()
        await sees("Sign in to DocMind")
        assert "the page failed" not in web.log()

    table = await run(env, "audit", "--outcome", "unanswerable", "--user", "the seller")
    assert "The seller" in table.out and "How many territories" in table.out
