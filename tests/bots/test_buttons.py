import io

from openpyxl import load_workbook

from bots import notices
from bots.buttons import csv_reply, excel_reply, sql_reply, steps_reply
from graph.answer import Answer, Step
from tests.support.strategies import result_of
from tools.results import Query


def test_a_reports_steps_begin_with_its_plan():
    steps = (
        Step(node="prepare", state="analyzing"),
        Step(node="plan", state="analyzing", tokens_in=90, tokens_out=10),
        Step(node="agent", state="respond", tokens_in=7),
    )
    shown = steps_reply(Answer(text="", steps=steps, model_calls=2)).text
    assert [line.split(" · ")[0] for line in shown.split("\n\n")] == [
        "**1.** Asked the model (100 tokens)",
        "**2.** Asked the model (7 tokens)",
    ]


async def test_earlier_rows_that_have_expired_are_said_to_have():
    answer = Answer(text="East.", sources=("sales_data",), recalled_ids=("gone",))
    assert sql_reply(answer).text == (await csv_reply(answer)).text == notices.EXPIRED("en")


async def test_show_sql_lists_all_that_ran_and_files_hold_what_is_shown():
    earlier = Query(sql="SELECT earlier", source="billing")
    probe = result_of("a", [("x",)], show=False).model_copy(update={"name": "r2"})
    last = result_of("#n", [(5,)], title="*Paid*").model_copy(
        update={"name": "r3", "sql": "FROM r1", "source": "thread", "inputs": {"r1": earlier}}
    )
    answer = Answer(text="It is 5.", results=(probe, last))
    assert sql_reply(answer).text.split("\n\n") == [
        "**r2 · main**\n```\nSELECT 1\n```",
        "**r1 · billing**\n```\nSELECT earlier\n```",
        "**r3 · thread · \\*Paid\\***\n```\nFROM r1\n```",
    ]
    [csv], [workbook] = (await csv_reply(answer)).files, (await excel_reply(answer)).files
    assert csv.content.decode("utf-8-sig").split() == ["n", "5"]
    [sheet] = load_workbook(io.BytesIO(workbook.content))
    assert (sheet.title, list(sheet.values)) == ("Paid", [("n",), (5,)])
