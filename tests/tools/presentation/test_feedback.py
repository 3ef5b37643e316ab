import pytest

from tests.support.strategies import result_of
from tools.presentation.feedback import display_problems

ROWS = [("secret", "p", 45, -7, "01:00:00"), ("secret", "q", 55, 2, "02:00:00")]


def told(sends_rows=True, truncated=False, **display):
    result = result_of("team plan #paid #change ~wait", ROWS, truncated=truncated, **display)
    return " ".join(display_problems(result, sends_rows=sends_rows))


@pytest.mark.parametrize(
    ("chart", "reason"),
    [
        ({"kind": "bar", "x": "plan", "y": ["revenue"]}, 'no column "revenue"'),
        ({"kind": "bar", "x": "plan", "y": ["team"]}, '"team" holds no numbers'),
        ({"kind": "bar", "x": "team", "y": ["paid"]}, "tells them apart as series"),
        ({"kind": "bar", "x": "plan", "y": ["paid", "wait"]}, "Use y2"),
        ({"kind": "bar", "x": "team", "series": "plan", "y2": ["change"]}, "one value of"),
        ({"kind": "pie", "x": "plan", "y": ["change"]}, "negative"),
        ({"kind": "pie", "x": "plan", "y2": ["change"]}, "y2 needs"),
        ({"kind": "scatter", "x": "plan", "y": ["paid"]}, "numbers or dates for x"),
        ({"kind": "heatmap", "x": "plan", "y": ["paid"]}, "series (down)"),
    ],
)
def test_a_chart_that_cannot_be_drawn_gets_its_reason_and_no_value_is_quoted(chart, reason):
    assert reason in told(chart=chart) and "secret" not in told(chart=chart)


def test_shares_need_every_row():
    pie = {"kind": "pie", "x": "plan", "y": "paid"}
    assert told(chart=pie) == "" and "cut off" in told(chart=pie, truncated=True)


@pytest.mark.parametrize(
    ("formats", "reason"),
    [
        ({"revenue": "percent"}, 'no column "revenue"'),
        ({"paid": "dollars"}, "not a format"),
        ({"paid": "currency:RMB"}, "ISO 4217"),
        ({"team": "number:1"}, "does not hold numbers"),
        ({"paid": "percent"}, "multiplied by 100"),
    ],
)
def test_a_format_that_cannot_be_used_gets_its_reason(formats, reason):
    assert reason in told(formats=formats)


def test_withheld_values_are_not_described():
    assert told(sends_rows=False, formats={"paid": "percent"}) == ""
