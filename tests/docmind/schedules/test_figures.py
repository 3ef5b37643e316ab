"""A digest's lines, where each row has several figures."""

from docmind.schedules.figures import Figures
from docmind.schedules.headline import with_commentary
from tests.support.strategies import result_of


def test_what_all_rows_share_is_said_once_and_only_figures_that_moved_are_marked():
    def week(*urgent):
        rows = [("Urgent", "2026-03-30", *urgent), ("Low", "2026-03-30", 5, 6, -1)]
        return result_of("priority @until #now #before #gap", rows)

    assert Figures(week(14, 5, 9), week(7, 5, 2), "en").lines(10) == [
        "until: 2026-03-30",
        "- Urgent: now **14** (+7, +100.0%) · before **5** · gap **9** (+7)",
        "- Low (no change): now **5** · before **6** · gap **-1**",
    ]


def test_commentary_comes_before_the_figures():
    assert with_commentary("**T**\n\n- a\n\n- b", "Up.") == "**T**\n\nUp.\n\n- a\n\n- b"
