import pytest


def text_of(document):
    return " ".join(" ".join(passage.text for passage in document.passages).split())


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<ol><li>Open</li><li></li></ol><p>After</p>", "1. Open After"),
        ("<ol><li><h3>Open</h3><p>the door</p></li></ol>", "1. Open the door"),
        ("<ol><li><pre>ls</pre>lists</li></ol>", "1. ls lists"),
    ],
)
def test_a_list_number_stays_with_its_item(reading, page, shown):
    assert text_of(reading("a.html", page)) == shown


def test_a_visible_child_of_an_invisible_element_is_read(reading):
    page = """<div style="visibility:hidden">no <b style="visibility:visible">yes</b> no
    <h2>no</h2><pre>no</pre><input value="no"><ol><li>no</li></ol>
    <table><tr><td>no</td><td>no</td></tr></table></div>
    <div style="display:none"><b style="visibility:visible">no</b></div>"""
    assert text_of(reading("a.html", page)) == "yes"
