"""The tools with which the model steers a turn."""

import pytest

from tests.support.model import call, query, say, use

COUNT = "SELECT count(*) FROM sales_data"


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[-1]["tools"]]


def results_seen(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


async def test_a_question_to_the_person_takes_one_call_and_the_reply_goes_on(ask, model):
    options = ["By revenue", "By  orders", "By revenue"]
    model.script(use(call("ask_user", {"question": "Best by what?", "options": options})))
    answer = await ask("Which region is best?")
    assert (answer.text, answer.options) == ("Best by what?", ("By revenue", "By orders"))
    assert (answer.model_calls, answer.error) == (1, None)

    model.script(query(COUNT), say("Ten."))
    answer = await ask("By orders")
    assert (answer.text, answer.options) == ("Ten.", ())
    assert "Best by what?" in str(model.requests[-1]["messages"])


async def test_a_question_may_propose_a_period_but_not_state_a_figure(ask, model):
    def asks(text):
        return use(call("ask_user", {"question": text, "options": ["Yes"]}))

    model.script(asks("The last 90 days, or all of 2019?"))
    assert (await ask("Recent sales?")).model_calls == 1
    model.script(*(asks("Sales were 98,765. By region?") for _ in range(2)))
    assert (await ask("Sales?")).unverified == ("98,765",)


@pytest.mark.parametrize(
    ("calls", "told"),
    [
        ([call("ask_user", {"question": "Which?", "options": list("abcdef")})], "at most 5"),
        ([call("ask_user", {"question": "Which?", "options": ["x" * 76]})], "at most 75"),
        ([call("ask_user", {"question": " "})], "question:"),
        ([call("stay_silent", {})], "addressed to you"),
        ([call("report", {"topic": "a"}), call("ask_user", {"question": "b"})], "only one call"),
        (
            [call("report", {"topic": "a"}), call("query_sql_database", {"query": "SELECT no"})],
            "another call of this reply failed",
        ),
    ],
)
async def test_a_wrong_call_goes_back_to_the_model(ask, model, calls, told):
    model.script(use(*calls), query(COUNT), say("Ten."))
    answer = await ask("How many?")
    assert (answer.text, answer.options, answer.silent) == ("Ten.", (), False)
    assert told in "".join(results_seen(model))


async def test_a_control_tool_runs_after_the_other_calls_of_its_reply(ask, model):
    reply = call("cannot_answer", {"reply": "There are sales, but no costs."})
    model.script(use(reply, call("query_sql_database", {"query": COUNT})))
    answer = await ask("What is our margin?")
    assert (answer.text, answer.unanswerable) == ("There are sales, but no costs.", True)
    assert answer.results[0].rows == (("10",),)


async def test_only_an_overheard_message_may_go_unanswered(ask, model):
    await ask("Hello")
    assert "stay_silent" not in offered(model)
    model.script(use(call("stay_silent", {})))
    assert (await ask("thanks!", overheard=True)).silent
    assert "stay_silent" in offered(model)
    assert not (await ask("And now?", overheard=True)).silent


async def test_the_model_can_start_a_report_but_only_once(ask, model):
    again = call("report", {"topic": "more"})
    model.script(
        use(call("report", {"topic": "sales in Q3"})),
        say("- How many sales?"),
        query(COUNT),
        say("Ten."),
        use(again),
        say("There were 10 sales."),
    )
    answer = await ask("write me a report on Q3")
    assert "sales in Q3" in model.requests[1]["messages"][-1]["content"]
    assert (answer.text, answer.titles) == ("There were 10 sales.", ("How many sales?",))
    assert "has been researched" in results_seen(model)[-1]
