import asyncio
import io
import subprocess
import sys
from typing import get_args

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from bots.rendering.charts.chart import Chart, Series
from bots.rendering.charts.choice import requested_chart
from bots.rendering.charts.png import draw_png
from tests.support.strategies import cells, quick, result_of, texts
from tools.display import ChartKind

# matplotlib warns of a missing glyph, and of a layout that collapsed.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KINDS = [kind for kind in get_args(ChartKind) if kind != "none"]


def chart(label):
    return Chart("bar", "t", "x", "y", (label, r"$\frac{$ 🧿"), (Series("y", (3, 1)),))


async def test_chinese_is_drawn_and_the_same_chart_gives_the_same_bytes():
    east, north, again = await asyncio.gather(*map(draw_png, map(chart, ("华东", "华北", "华东"))))
    assert east == again
    assert east != north  # boxes in place of the characters would look alike


@pytest.mark.parametrize("kind", KINDS)
@quick(3)
@given(st.lists(st.tuples(texts(), cells("number"), cells("number")), max_size=5), st.booleans())
def test_any_chart_can_be_drawn(kind, rows, second_axis):
    spec = {"kind": kind, "y2": ["b"] if second_axis and kind in KINDS[:4] else []}
    rows = [("first", 1, 2), *rows, ("last", 3, 0)]
    result = result_of("name #a #b", rows, chart=spec, formats={"a": "currency:EUR"})
    assume(chosen := requested_chart(result, "zh"))
    picture = Image.open(io.BytesIO(asyncio.run(draw_png(chosen)).content))
    assert picture.format == "PNG"
    assert picture.convert("L").getextrema()[0] < 100


def test_matplotlib_is_imported_on_first_use():
    code = "import sys, bots.rendering.charts.png; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
