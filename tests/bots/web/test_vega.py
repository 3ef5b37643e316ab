import json
from importlib.resources import files
from typing import get_args

import pytest
from jsonschema import Draft7Validator

from bots.rendering.charts.chart import Chart, Series
from bots.web.vega import vega_spec
from tools.display import ChartKind

ODD = 'a"].b\\'
SERIES = (Series(ODD, (3.0, None, -2.0)), Series("other", (1.0, 4.0, -1.0)))


@pytest.fixture(scope="module")
def schema():
    path = files("altair.vegalite.v6.schema") / "vega-lite-schema.json"
    return Draft7Validator(json.loads(path.read_text("utf-8")))


def texts_of(node, key):
    if isinstance(node, dict):
        yield from [node[key]] if key in node else []
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from texts_of(child, key)


@pytest.mark.parametrize("kind", [kind for kind in get_args(ChartKind) if kind != "none"])
def test_each_kind_is_valid_and_keeps_words_out_of_fields_and_expressions(kind, schema):
    single = kind in ("pie", "funnel", "waterfall")
    series = (Series(ODD, (3.0, 2.0, 0.0)),) if single else SERIES
    y2 = (Series("rate", (0.1, None, 0.3)),) if kind == "line" else ()
    spec = vega_spec(Chart(kind, ODD, ODD, ODD, (ODD, "b", "c"), series, (1, 2, 9), y2=y2))
    schema.validate(spec)
    assert not any(ODD in each for key in ("field", "labelExpr") for each in texts_of(spec, key))
    assert spec["data"]["values"][0]["tip"] == f"{ODD} · {ODD}: 3"


def test_gains_and_losses_stack_apart():
    rows = vega_spec(Chart("stacked_bar", "", "", "", ("a", "b", "c"), SERIES))["data"]["values"]
    spans = [(row["category"], row["start"], row["end"]) for row in rows]
    assert spans == [("a", 0, 3), ("c", 0, -2), ("a", 3, 4), ("b", 0, 4), ("c", -2, -3)]
