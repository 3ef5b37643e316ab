"""Pies and funnels, which show each value as a share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bots.rendering.charts.chart import Chart, Unit
from bots.rendering.charts.drawing.style import COLOURS, INK, MUTED, Legend, figures, heading, label
from config.messages import translate
from tools.presentation.formats import NumberFormat


def pie(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    values = [value or 0 for value in chart.series[0].values]
    shares = [value / sum(values) for value in values]
    axes.pie(
        shares,
        colors=COLOURS,
        startangle=90,
        counterclock=False,
        radius=1.2,
        wedgeprops={"edgecolor": "white", "linewidth": 1.5},
    )
    texts = figures(values, chart.unit, 16) or [""] * len(values)
    labels = []
    for name, text, share in zip(chart.categories, texts, shares, strict=True):
        percent = _percent(share, chart)
        labels.append(f"{label(name, 22)}\n" + (text if text == percent else f"{text} ({percent})"))
    legend = figure.legend(
        axes.patches, labels, loc="outside right center", handlelength=1, labelspacing=0.9
    )
    for entry in legend.get_texts():
        entry.set_linespacing(1.4)
    return []


def funnel(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    values = [value or 0 for value in chart.series[0].values]
    places, widest = range(len(values)), max(values)
    figure.set_figheight(1.5 + 0.62 * len(values))
    axes.barh(places, values, 0.8, [-value / 2 for value in values], color=COLOURS[0])
    texts = figures(values, chart.unit, 16) or [""] * len(values)
    for y, text in enumerate(texts):
        has_share = y > 0 and values[y - 1] > 0
        axes.text(widest * 0.55, y - 0.16 * has_share, text, va="center", size=13)
        if has_share:
            share = _percent(values[y] / values[y - 1], chart)
            note = translate(chart.language, "{share} of previous", share=share)
            axes.text(widest * 0.55, y + 0.2, label(note, 30), va="center", size=10, c=MUTED)
    names = [(label if chart.x_label else heading)(name, 22) for name in chart.categories]
    axes.set_yticks(places, names, color=INK)
    axes.set(xlim=(-widest / 2, widest), ylim=(len(values) - 0.5, -0.5), xticks=[])
    axes.spines["bottom"].set_visible(False)
    return []


def _percent(share: float, chart: Chart) -> str:
    return Unit(NumberFormat("percent", 1), language=chart.language).text(100 * share)
