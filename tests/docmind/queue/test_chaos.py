import pytest

from benchmarks.chaos.alerts import count_alert
from benchmarks.chaos.run import Plan, run
from benchmarks.chaos.script import Tally

FIRST, SECOND = "T1N0P0 T1N0P1", "T1N1P0 T1N1P1"


@pytest.mark.timeout(400)
async def test_a_short_chaos_run_loses_doubles_and_reorders_nothing():
    plan = Plan(
        threads=12, alerts=4, turns=5, workers=2, seconds=8, mishaps=4, takeover=2, patience=200
    )
    counted, forgetful, happened = await run(plan)
    assert (counted, forgetful) == (Tally(), 0)
    assert all(happened[f"kill {name}"] for name in ("worker", "gateway", "redis", "postgres"))
    assert happened["message"] > plan.threads * plan.turns
    assert happened["file"] == 3  # one on each platform
    assert happened["alert post"] > plan.alerts


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([FIRST, SECOND], Tally()),
        ([FIRST], Tally(lost=1)),
        ([FIRST, "T1N1P0"], Tally(lost=1)),
        ([FIRST, FIRST, SECOND], Tally(doubled=1)),
        ([FIRST, "It broke.", SECOND], Tally(doubled=1)),
        ([SECOND, FIRST], Tally(out_of_order=1)),
        (["T1N0P1", "T1N0P0", SECOND], Tally(out_of_order=1)),
        (["It broke.", SECOND], Tally(errors=1)),
    ],
)
def test_the_count_sees_each_kind_of_failure(messages, expected):
    assert Tally().add(1, 2, messages) == expected


@pytest.mark.parametrize(
    ("posts", "expected"),
    [
        ([("🔔", 1), ("✅", 1)], Tally()),
        ([("🔔", 1)], Tally(lost=1)),
        ([("🔔", 1), ("✅", 0)], Tally(lost=1)),
        ([("🔔", 1), ("🔔", 1), ("✅", 2)], Tally(doubled=2)),
        ([("✅", 1), ("🔔", 1)], Tally(out_of_order=1)),
    ],
)
def test_the_count_of_an_alerts_posts(posts, expected):
    assert count_alert(Tally(), ["clear", "holds", "holds", "clear"], posts) == expected
