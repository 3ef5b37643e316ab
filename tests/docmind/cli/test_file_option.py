"""`--file`, through the real command."""

from tests.support.model import call, say, use
from tests.support.service import run
from tests.support.thread_files import KEYWORDS_ONLY


async def test_files_go_with_the_first_question_and_need_no_database(env, model, tmp_path):
    (tmp_path / "Q1 deals.csv").write_text("id,amount\n" + "1,2.5\n" * 3000)
    (tmp_path / "owners.jsonl").write_text('{"id": 1, "owner": "Ada"}\n')
    sql = "SELECT owner, sum(amount) AS total FROM q1_deals JOIN owners USING (id) GROUP BY 1"
    asked = use(call("query_sql_database", {"query": sql, "source": "thread"}))
    model.script(asked, say("Ada has 7,500, from 3,000 rows."))
    down = env | KEYWORDS_ONLY | {"DATABASE_URL": f"{env['DATABASE_URL']}_missing"}
    files = ("--file", "Q1 deals.csv", "--file", "owners.jsonl")
    ran = await run(down, "chat", "--json", *files, input="new\nTotals?\n", cwd=tmp_path)
    _, answer = ran.lines
    assert answer["results"][0]["rows"] == [["Ada", "7500.0"]]
    assert (answer["sources"], answer["unverified"]) == (["owners.jsonl", "Q1 deals.csv"], [])

    missing = await run(env, "ask", "--file", "nowhere.csv", "Totals?")
    assert missing.code == 2 and "nowhere.csv" in missing.err
