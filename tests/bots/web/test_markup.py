import re

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from bots.rendering.text import one_line
from bots.web.markup import html_of, label

PIECES = [
    *"<>[]()!*_`\"'\\:$&#|-\n ",
    *("img", "script", " src=", " onerror=", "javascript:", "data:", "http://a.example", "//b"),
    *("![a](http://a.example)", "[a]: ", "```", "&lt;", ":red[", "www.", "a@b.example"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
HARMLESS = re.compile(
    "div|p|br|a|em|strong|s|code|pre|[uo]l|li|blockquote|h[r1-6]|t(able|head|body|[rhd])"
)


@given(TEXTS)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_prose_loads_nothing_and_runs_nothing(text):
    for element in html.fromstring(f"<div>{html_of(text)}</div>").iter():
        assert HARMLESS.fullmatch(element.tag)
        assert set(element.attrib) <= {"href", "target", "rel", "class", "start", "style"}
        assert element.get("href", "http://").startswith("http://")


@given(TEXTS)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_a_label_reads_as_its_text(text):
    [inline] = MarkdownIt().parseInline(label(text))
    assert {token.type for token in inline.children} <= {"text"}
    assert "".join(t.content for t in inline.children).replace("\u2060", "") == one_line(text)


def test_a_link_shows_where_it_leads():
    shown = html.fromstring(html_of("[bank.example](https://other.example/a)")).text_content()
    assert shown == "bank.example (other.example)"
