"""The upgrade benchmark's scripted model. It goes by the question alone, so a turn can resume."""

import asyncio
import json

from tests.support.model import call, question_of, say, use

BEST = "SELECT product_name, amount FROM sales_data ORDER BY amount DESC LIMIT 2"
_COSTLY = "SELECT count(*) FROM generate_series(1, 300) a, generate_series(1, 300) b"
STALLED_SEARCH = "vacation allowance"


def _sql(text, **more):
    return "query_sql_database", {"query": text, **more}


def _search(text):
    return "query_knowledge_base", {"query": text}


_CALLS = {
    "best sales": [_sql(BEST)],
    "count of sales": [_sql("SELECT count(*) AS sales FROM sales_data")],
    "pairs": [_sql(_COSTLY)],
    "both queries": [_sql(BEST), _sql(_COSTLY)],
    "sales and leave": [_sql(BEST), _search(STALLED_SEARCH)],
    "leave": [_search("假期")],  # in Chinese, so that only the stored vectors can find it
    "codename": [_search("codename")],
    "somewhere": [("ask_user", {"question": "Where?", "options": ["North", "South"]})],
    "a bar": [_sql(BEST, chart={"kind": "bar", "x": "product_name", "y": ["amount"]})],
    "a funnel": [_sql(BEST, chart={"kind": "funnel", "x": "product_name", "y": ["amount"]})],
    "euro": [("exchange_rate", {"currency": "EUR"})],
    "tenfold": [_sql("SELECT max(amount) * 10 AS tenfold FROM r1", source="thread")],
}
_FACTS = ("25 days", "Bluebird", "7.85")


class Script:
    """Until `go_on` is set, the model hangs where a question's last word says."""

    def __init__(self):
        self.go_on = asyncio.Event()
        self.stalled = []

    async def stall(self, what):
        if not self.go_on.is_set():
            self.stalled.append(what)
            await self.go_on.wait()

    async def embed(self, texts):
        if any(STALLED_SEARCH in text for text in texts):
            await self.stall("search")

    async def __call__(self, request):
        asked, last = question_of(request), request["messages"][-1]
        if not request.get("tools") and "topic-" in asked and last["role"] == "user":  # a plan
            slow = " (after)" if "topic-part" in asked else ""
            return say(json.dumps(["Show the best sales", f"Show the count of sales{slow}"]))
        question = asked.splitlines()[-1]
        if last["role"] == "tool":
            if question.endswith(("(after)", "topic-summary")):
                await self.stall(question)
            found = (fact for fact in _FACTS if fact in last["content"])
            return say(" ".join(["Here it is.", *found]))
        if len(request.get("tools", ())) == 1:  # the doctor's test of tool calls
            return use(call(*_sql("SELECT 1")))
        if question.endswith("(before)"):
            await self.stall(question)
        calls = next((calls for words, calls in _CALLS.items() if words in question), ())
        return use(*(call(*each) for each in calls)) if calls else say(f"You said: {question}")
