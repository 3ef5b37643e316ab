"""Reasoning tags in a reply's text: mentioned ones stay, and leaked reasoning goes."""

import pytest
from langchain_core.messages import AIMessage

from graph.model.replies import tidy

TAGS = ["think", "thinking", "thought", "reasoning", "THINKING"]
MENTIONS = [
    "Three prompts contain `<T>` and the rest do not.",
    "Three end with `</T>`. The rest do not.",
    "`<T>` opens it and `</T>` closes it.",
    "Three contain a <T> tag, and the rest do not.",
    "Three contain a stray </T> tag.",
    "Each is wrapped as <T>some text</T> in the log.",
    "The last one ends with </T>\n\nThe others do not.",
    'The commonest are "<T>" and "</T>".',
    "<T> is the commonest tag.",
    "<T> opens it, and </T> closes it.",
    "</T> is the rarest tag.",
    "It varies. <T> tags are in most rows.",
    "Tags:\n- <T>\n- </T>\n- <b>",
    "The template is:\n<T>Plan here</T>",
    "Like this\n```xml\n<T>\nPlan.\n</T>\n```\nand so on.",
    "有三条以<T>开头，以</T>结尾。",
    "有三条以</T>结尾。",
]
LEAKS = [
    "<T>hmm</T>ANSWER",
    "\n<T>\nA stray ` and ``` here.\n</T>\n\nANSWER",
    "<T> the user wants a count. </T> ANSWER",
    "<T>They ask about `</T>` and </T> tags.</T>\nANSWER",
    "<T>One.</T>\n<T>Two.</T>ANSWER",
    "Let me count.\n</T>\n\nANSWER",
    "Let me count.</T> ANSWER",
    "unopened thought</T>\nANSWER",
]


def shown(text):
    return tidy(AIMessage(text), {}).text


@pytest.mark.parametrize("text", MENTIONS)
def test_an_answer_that_mentions_a_tag_stays_whole(text):
    for tag in TAGS:
        answer = text.replace("T>", f"{tag}>")
        assert shown(answer) == answer
        assert shown(f"<{tag}>\nLet me see.\n</{tag}>\n\n{answer}") == answer


@pytest.mark.parametrize("text", LEAKS)
def test_leaked_reasoning_is_removed(text):
    for tag in TAGS:
        for answer in ("Ten.", "共十条。", f"Ten hold `<{tag}>`."):
            assert shown(text.replace("T>", f"{tag}>").replace("ANSWER", answer)) == answer


def test_reasoning_after_the_answer_or_cut_short_is_removed():
    assert shown("Ten.\n<think>\nWas that right?\n</think>") == "Ten."
    assert shown("Ten.\n<think>\nWas that") == "Ten."
    assert shown("<think>Let me see") == ""
