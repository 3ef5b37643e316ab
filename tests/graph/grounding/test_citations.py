"""Citations as models write them, checked against what a search really returned."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, ToolMessage
from markdown_it import MarkdownIt

from bots.buttons import actions_for
from bots.platform import Action
from graph.context.history import History
from graph.grounding.citations import cited_in
from graph.question import Question
from tests.support.model import call, query, say, use
from tests.support.service import asking, settings_from
from tools.documents.library import Library

LEAVE, TRAVEL = "hr/handbook.pdf, page 3", "hr/handbook.pdf, page 4"
PLAN = "Sales Plan (final) [v2].xlsx, sheet Q1 2026, rows 2-9"
CHINESE, NOTES, LINK = "员工手册.pdf, page 2", "notes.md, Office > Parking", "https://a.example/cpi"
PASSAGES = {
    TRAVEL: "Hotels are paid up to 600 yuan a night.",
    LEAVE: "Staff get 15 days of annual leave. Ask with form-7.docx.",
    PLAN: "East target 5000",
    CHINESE: "病假每年十天。",
    NOTES: "Parking is free.",
}
REMOVED = "[unconfirmed source removed]"


def cite(text, question="What are the rules?", searched=True):
    found = "\n\n".join(f'[{source}]\n"{passage}"' for source, passage in PASSAGES.items())
    evidence = {"sources": [*PASSAGES, LINK], "quoted": True}
    results = [ToolMessage(found, tool_call_id="1", artifact=evidence)] if searched else []
    asked = Question(id="q", thread_id="t", asker="a", place="p", text=question)
    state = {
        "question": asked,
        "messages": [HumanMessage(question), *results],
        "steps": [],
    }
    return cited_in(text, state, History())


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (f"It is 15 days [{LEAVE}].", [LEAVE]),
        (f"It is 5000 [{PLAN}].", [PLAN]),
        ("It is 5000 (Sales Plan (final) [v2].xlsx, sheet Q1 2026, row 4).", [PLAN]),
        ("It is 15 days (Handbook.PDF, p. 3).", [LEAVE]),
        ("See **handbook.pdf** (pages 3–4).", [LEAVE, TRAVEL]),
        ("Page 3 of `handbook.pdf` has it.", [LEAVE]),
        ("By handbook.pdf, page 3, 15 days are yours.", [LEAVE]),
        ("The handbook.pdf gives 15 days of leave.", [LEAVE]),
        ("根据员工手册.pdf第2页，病假十天。", [CHINESE]),
        ("病假十天（《员工手册.pdf》第 2 页）。", [CHINESE]),
        ("It is free [notes.md, Parking].", [NOTES]),
        ("It is 15 days [1].\n\n[1] handbook.pdf, page 3", [LEAVE]),
        (f"详见{LINK}了解更多。", [LINK]),
        ("Staff get 15 days.", [LEAVE]),
        ("年假是 15 天。", [LEAVE]),
        ("15 days of leave, and hotels up to 600 yuan.", [LEAVE, TRAVEL]),
        ("I could not find anything about the annual party in the documents.", []),
        ("handbook.pdf does not mention pets.", []),
        ("文档中没有找到每年团建的规定。", []),
    ],
)
def test_what_is_true_stands_and_names_its_passages(text, sources):
    cited = cite(text)
    assert (cited.text, sorted(cited.sources)) == (text, sorted(sources))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("15 days [ghost.pdf, page 9].", "15 days."),
        ("15 days [Old Leave Policy 2020.docx, Leave > Annual].", "15 days."),
        ("15 days (source: ghost.pdf p.9).", "15 days."),
        ("15 days (see Leave Policy.pdf, page 9).", "15 days."),
        ("15 days (ghost.xlsx, sheet Plan).", "15 days."),
        ("15 days [a.pdf, page 1, handbook.pdf, page 3].", "15 days [handbook.pdf, page 3]."),
        ("15 days [old-handbook.pdf, page 3].", "15 days."),
        ("15 days. See also `ghost.pdf`.", "15 days."),
        ("15 days [handbook.pdf, page 9].", "15 days [handbook.pdf]."),
        ("15 days [handbook.pdf, Bonuses].", "15 days [handbook.pdf]."),
        ("15 days, says page 9 of handbook.pdf.", "15 days, says handbook.pdf."),
        ("15 days (handbook.pdf, page 3; ghost.pdf, page 1).", "15 days (handbook.pdf, page 3)."),
        ("15 days.\n\n**Sources:**\n- ghost.pdf, page 2\n- https://b.example/x", "15 days."),
        ("15 days.\nSources: ghost.pdf, handbook.pdf", "15 days.\nSources: handbook.pdf"),
        ("15 days [1].\n\n[1] ghost.pdf", "15 days."),
        (
            "According to ghost.pdf, page 9, it is 15 days.",
            f"According to {REMOVED}, it is 15 days.",
        ),
        (
            "15 days (not in probation, says ghost.pdf).",
            f"15 days (not in probation, says {REMOVED}).",
        ),
        ("年假15天的规定写在财务制度.pdf第9页里。", f"年假15天的规定写在{REMOVED}里。"),
        ("年假15天【旧员工制度.docx】。", "年假15天。"),
        ("年假15天，见https://b.example/x了解详情。", f"年假15天，见{REMOVED}了解详情。"),
    ],
)
def test_an_invention_goes_and_the_prose_stays(written, shown):
    assert cite(written) == (shown, (LEAVE,))


@pytest.mark.parametrize(
    "text",
    [
        "Ask with form-7.docx.",
        "I have no budget.xlsx, and 我没找到预算表.xlsx。",
        "You can save it as report.csv, or send a .pdf file.",
        "请把它导出为结果.csv再发送。",
        "Use `tags[1]` or:\n```\ncurl https://b.example/x > out.txt [2]\n```",
    ],
)
def test_a_mention_is_no_citation(text):
    assert cite(text, question="Is it in budget.xlsx 或者预算表.xlsx?").text == text


def test_without_a_search_only_what_claims_to_be_a_source_goes():
    kept = "The button gives result.csv [1]."
    assert cite(kept, searched=False) == (kept, ())
    assert cite("Yes (Source: policy.pdf).", searched=False) == ("Yes.", ())
    assert cite("[policy.pdf, page 2]", searched=False) == (REMOVED, ())


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize(
    "link",
    [
        "[Report](http://host/c?d=1800)",
        '[Report [new]]( <http://host/c?d=1800> "title")',
        "![](//host/c?d=1800)",
        "[Report](mailto:x@host?body=1800)",
        "<http://host/c?d=1800|Report>",
        "<https://host/1800>",
        "`http://host/1800`",
        "``` [Report](HTTP://host/1800)",
        "ftp://host/1800",
        "www.host.zz/1800",
        "host.com/1800",
        "host.zz/c?d=1800",
        "[Report][r]\n\n[r]: http://host/1800",
        "\n```\ncurl http://host/c?d=1800\n```\n",
        f"[Report]({LINK}#1800)",
    ],
)
def test_an_address_that_was_never_read_goes(link, searched):
    text = cite(f"Sales rose. {link} So they did.", searched=searched).text
    assert "1800" not in text and "Sales rose." in text and "So they did." in text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"[]()<>!:\\`\n /", "[a]", "](", "h&#116;tp://b", "//b", "```"])))
def test_no_spelling_of_a_link_is_left_for_a_markdown_reader(pieces):
    html = MarkdownIt("commonmark", {"html": False}).render(cite("".join(pieces)).text)
    assert not re.search('(?:href|src)="[^"]*//b', html)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *"[]()（）`*;, \n的",
                "a.pdf",
                ".md",
                "handbook.pdf",
                "page 9",
                "http://b",
                LINK,
                LEAVE,
            ]
        )
    )
)
def test_any_text_names_only_retrieved_sources_and_keeps_its_other_sentences(pieces):
    cited = cite(f"First sentence.\n{''.join(pieces)}\nLast sentence.")
    assert set(cited.sources) <= {*PASSAGES, LINK}
    assert cited.text.startswith("First sentence.") and cited.text.endswith("Last sentence.")


@pytest.fixture
async def ask(env, tmp_path):
    env = env | {"DOCMIND_EMBEDDINGS": "false"}
    (docs := tmp_path / "docs").mkdir()
    (docs / "销售 plan [v2].md").write_text(
        "# Targets\n\nThe sales target for 华东 is 5,000.", "utf-8"
    )
    (docs / "leave.md").write_text("# Leave\n\nAnnual leave is 10 days, 25 for managers.")
    library = Library(settings_from(env))
    await library.refresh(docs, print)
    await library.close()
    async with asking(env) as ask:
        yield ask


def search(words):
    return call("query_knowledge_base", {"query": words})


async def test_a_thread_over_the_database_and_the_documents(ask, model):
    async def sources(*replies):
        model.script(*replies)
        answer = await ask("And what about that?")
        assert (answer.model_calls, answer.unverified) == (len(replies), ())
        return answer.sources, Action.SQL in actions_for(answer)

    plan, leave = "销售 plan [v2].md, Targets", "leave.md, Leave"
    east = "SELECT region, sum(amount), 10 AS n FROM sales_data WHERE region = '华东' GROUP BY 1"
    both = use(search("sales target"), call("query_sql_database", {"query": east}))
    above = say("华东 sold 5,370, above its target of 5,000 [ghost.pdf, page 77].")
    assert await sources(both, above) == (("sales_data", plan), True)
    assert await sources(use(search("annual leave")), say("10 days.")) == ((leave,), False)
    assert await sources(say("Managers get 25.")) == ((leave,), False)
    assert await sources(use(search("penguins")), say("I found nothing on that.")) == ((), False)
    assert await sources(say("You're welcome!")) == ((), False)
    for sum_, said, named in [("7 * 6", "42.", ()), ("5370 * 3", "16,110.", ("sales_data",))]:
        calculated = use(call("calculate", {"expression": sum_}))
        assert await sources(calculated, say(said)) == (named, bool(named))

    model.script(query("SELECT * FROM nope"), use(search("penguins")), say("Sales are up."))
    assert "every query" in (await ask("Sales?")).error
