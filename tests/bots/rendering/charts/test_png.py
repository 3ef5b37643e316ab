import asyncio
import io
import subprocess
import sys

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from bots.rendering.charts.choice import Chart
from bots.rendering.charts.columns import Series
from bots.rendering.charts.png import draw_png
from bots.rendering.sections import sections
from graph.answer import Answer
from tests.support.strategies import quick, results

# matplotlib warns of a missing glyph, and of a layout that collapsed.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def chart(kind, label):
    return Chart(kind, "t", "x", "y", (label, r"$\frac{$ 🧿"), (Series("y", (3, 1)),))


@pytest.mark.parametrize("kind", ["line", "bar", "pie"])
async def test_chinese_is_drawn_and_the_same_chart_gives_the_same_bytes(kind):
    charts = [chart(kind, label) for label in ("华东", "华北", "华东")]
    east, north, again = await asyncio.gather(*map(draw_png, charts))
    assert east == again
    assert east != north  # boxes in place of the characters would look alike


@quick(8)
@given(results(), st.sampled_from(["line chart", "bar chart", "pie chart"]))
def test_any_chart_can_be_drawn(result, question):
    assume(chosen := sections(question, Answer(text="", results=(result,)))[0].chart)
    picture = Image.open(io.BytesIO(asyncio.run(draw_png(chosen)).content))
    assert picture.format == "PNG"
    assert picture.convert("L").getextrema()[0] < 100


def test_matplotlib_is_imported_on_first_use():
    code = "import sys, bots.rendering.png; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
