"""What the model asks to have shown, from its tool call to the post."""

from openpyxl import load_workbook

from tests.support.model import call, say, use
from tests.support.service import run

ROWS = """
SELECT date_trunc('month', timestamptz '2026-06-15') + n * interval '1 month' AS month,
    1097163.000000000000 + n AS paid, 0.125 AS churn, n > 0 AS open, 'f' AS gender,
    interval '904 days 11:58:58.074029' AS age
FROM generate_series(0, 2) AS n
"""


def ask(sql, **display):
    return use(call("query_sql_database", {"query": sql, **display}))


async def test_a_look_up_a_mended_chart_and_a_workbook(env, model):
    display = {"title": "Paid by month", "formats": {"churn": "percent"}, "attach": "xlsx"}
    model.script(
        ask("SELECT DISTINCT region FROM sales_data", show=False),
        ask(ROWS, chart={"kind": "donut"}, **display),
        ask(ROWS, chart={"kind": "line", "x": "month", "y": ["revenue"]}, **display),
        ask(ROWS, chart={"kind": "line", "x": "month", "y": ["paid"], "y2": ["age"]}, **display),
        say("It began at 1,097,163."),
    )
    ran = await run(env, "ask", "How did it go?")
    assert "stacked_bar" in model.requests[2]["messages"][-1]["content"]
    assert 'no column "revenue"' in model.requests[3]["messages"][-1]["content"]
    assert ran.out.count("Paid by month") == 1 and "region" not in ran.out
    assert "| 2026-06 | 1,097,163.00 | 12.5% | no   | f      | 904 d 12 h |" in ran.out
    workbook, picture = (line.split()[-1] for line in ran.out.splitlines() if "saved to" in line)
    assert picture.endswith(".png") and "no chart" not in ran.out
    assert load_workbook(workbook).active["B2"].value == 1097163
