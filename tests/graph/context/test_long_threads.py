import json

from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from graph.context.history import History, Turn, tokens_of
from graph.context.prompts import PromptPrefix, assemble
from tests.support.model import Failure, query, question_of, say
from tests.support.service import asking


def with_rows(request):
    if request["messages"][-1]["role"] == "tool":
        return say("Done.")
    name = question_of(request).split()[-1]
    return query(f"SELECT 'row' || '-of-{name}', md5(n::text) FROM generate_series(1, 20) n")


def size(request):
    return len(json.dumps([request["messages"], request["tools"]], ensure_ascii=False).encode())


async def test_old_results_go_before_old_questions(env, model):
    model.respond = with_rows
    async with asking(env | {"LLM_CONTEXT_TOKENS": "5000"}) as ask:
        for number in range(15):
            assert (await ask(f"About topic{chr(97 + number)}")).error is None
    last = json.dumps(model.requests[-1])
    assert "About topica" in last and "row-of-topica" not in last
    assert "row-of-topicn" in last and "row-of-topico" in last
    assert max(map(size, model.requests)) < 5000 * 4


async def test_a_context_length_error_is_retried_with_less(ask, model):
    model.respond = with_rows
    for number in range(8):
        await ask(f"About topic{chr(97 + number)}")
    most = size(model.requests[-1]) // 2
    too_long = Failure(400, "This model's maximum context length is 4096 tokens.")
    model.respond = lambda request: too_long if size(request) > most else say("Fits.")
    assert (await ask("And now?")).text == "Fits."
    model.respond = too_long
    assert "does not fit" in (await ask("And now?")).error


def turn(number, result_sizes):
    calls = [
        {"name": "t", "args": {"q": "x"}, "id": f"{number}-{n}"} for n in range(len(result_sizes))
    ]
    results = [
        ToolMessage("| 行 |\n" * rows, tool_call_id=call["id"], artifact={})
        for call, rows in zip(calls, result_sizes, strict=True)
    ]
    return [HumanMessage(f"question {number}"), AIMessage("", tool_calls=calls), *results]


sizes = st.lists(st.integers(0, 1500), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(sizes, max_size=50), sizes, st.integers(600, 20_000))
def test_a_prompt_keeps_its_budget_and_every_call_its_result(earlier, current, budget):
    turns = [Turn.of([*turn(n, each), AIMessage("ok")], "q") for n, each in enumerate(earlier)]
    brief = PromptPrefix("system", added=("TABLE a", "", "TABLE b"))
    messages = assemble(brief, History(turns=turns), turn("now", current), budget)
    assert tokens_of(messages) <= budget
    assert [sum(name in each.text for each in messages) for name in brief.added[::2]] == [1, 1]
    calls = [call["id"] for each in messages for call in getattr(each, "tool_calls", [])]
    assert calls == [each.tool_call_id for each in messages if isinstance(each, ToolMessage)]
    assert messages[-len(current) - 2].text.endswith("question now")
