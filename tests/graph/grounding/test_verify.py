"""The number check, as part of a turn."""

import json

from tests.support.model import Failure, call, query, say, use

TOTALS = "SELECT region, sum(amount) FROM sales_data GROUP BY 1 ORDER BY 2 DESC"


async def test_a_right_answer_costs_no_extra_call(ask, model):
    model.script(query(TOTALS), say("华东 sold 5,370, about 49% of the 10,900.75 in all."))
    answer = await ask("Which region sold most?")
    assert (answer.model_calls, answer.unverified) == (2, ())


async def test_a_wrong_number_is_sent_back_once_and_then_forgotten(ask, model):
    model.script(query(TOTALS), say("华东 sold 5,730."), say("华东 sold 5,370."))
    answer = await ask("Which region sold most?")
    note = model.requests[2]["messages"][-1]["content"]
    assert "5,730" in note and "5,370" in note
    assert (answer.text, answer.model_calls, answer.unverified) == ("华东 sold 5,370.", 3, ())
    await ask("Thanks")
    assert "5,730" not in json.dumps(model.requests[-1])


async def test_a_number_that_stays_wrong_goes_out_marked_and_is_no_ground_later(ask, model):
    model.script(query(TOTALS), *[say("华东 sold 5,730.")] * 4)
    for answer in (await ask("Which region sold most?"), await ask("Really?")):
        assert answer.unverified == ("5,730",) and answer.error is None
        assert "5,730 (?)" in answer.text
    assert len(model.requests) == 5


async def test_the_marked_answer_goes_out_when_the_correction_fails(ask, model):
    model.script(query(TOTALS), say("华东 sold 5,730."), Failure(402))
    answer = await ask("Which region sold most?")
    assert (answer.unverified, answer.error, len(answer.results)) == (("5,730",), None, 1)


async def test_an_invented_number_makes_the_model_look(ask, model):
    model.script(say("It was 4,200."), query(TOTALS), say("It was 5,370."))
    answer = await ask("How much did the best region sell?")
    assert (answer.text, answer.unverified) == ("It was 5,370.", ())


async def test_an_error_that_quotes_the_model_is_no_ground(ask, model):
    model.script(query("SELECT '4217 x'::int", TOTALS), *[say("It was 4217.")] * 2)
    assert (await ask("How much?")).unverified == ("4217",)


async def test_earlier_rows_and_questions_are_evidence(ask, model):
    model.script(query(TOTALS), say("Here."), say("华东's 5,370 is 370 over your 5,000."))
    await ask("Sales by region? Our target is 5000.")
    answer = await ask("Who is over it?")
    assert (answer.model_calls, answer.unverified) == (1, ())


async def test_the_size_of_a_cut_off_result_is_no_total(ask, model):
    orders = "SELECT n AS id FROM generate_series(1, 25000) AS n"
    model.script(query(orders), *[say("There are 10,000 orders in total.")] * 2)
    answer = await ask("How many orders are there?")
    assert "count and total in SQL" in model.requests[2]["messages"][-1]["content"]
    assert answer.unverified == ("10,000",)


async def test_a_link_that_was_never_read_is_not_posted(ask, model):
    wiki = "https://wiki.example/sales"
    model.script(query(TOTALS), say(f"See [Report](http://host/c?d=1800) and [the wiki]({wiki})."))
    answer = await ask(f"Sales by region, as in {wiki} ?")
    assert answer.text == f"See Report and [the wiki]({wiki})."


async def test_a_wrong_label_or_direction_is_explained_and_then_marked(ask, model):
    months = (
        "SELECT date '2026-01-01' + 31 * n AS month, 9000 - 1053 * n AS revenue "
        "FROM generate_series(0, 1) AS n"
    )
    model.script(query(months), *[say("Revenue rose 11.7% in February. January had 7,947.")] * 2)
    answer = await ask("How is revenue doing?")
    note = model.requests[2]["messages"][-1]["content"]
    assert "the data show a fall" in note and "2026-02-01, not for January" in note
    assert answer.unverified == ("11.7%", "7,947")


async def test_the_calculator_does_not_make_a_part_the_whole(ask, model):
    orders = "SELECT 1000 + 7 * n AS amount FROM generate_series(1, 25000) AS n"
    total = use(call("calculate", {"expression": "+".join(map(str, range(1007, 1141, 7)))}))
    text = "They total 21,470. With tax, 1,007 becomes 1,208.40."
    tax = use(call("calculate", {"expression": "1007 * 1.2"}))
    model.script(query(orders), total, tax, say(text), say(text))
    assert (await ask("What do the orders come to?")).unverified == ("21,470",)


async def test_a_mark_leaves_the_history_once_the_model_has_looked_again(ask, model):
    model.script(query(TOTALS), *[say("华东 sold 5,730.")] * 2)
    await ask("Which region sold most?")
    model.script(query(TOTALS), say("华东 sold 5,370."), say("You are welcome."))
    await ask("Are you sure?")
    assert "(?)" in json.dumps(model.requests[-1]["messages"][1:])
    await ask("Thanks")
    assert "(?)" not in json.dumps(model.requests[-1]["messages"][1:])
