from bots import notices
from bots.buttons import csv_reply, sql_reply, steps_reply
from graph.answer import Answer, Step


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
