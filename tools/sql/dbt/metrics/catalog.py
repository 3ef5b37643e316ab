"""The governed metrics of all of a profile's sources, and how the prompt lists them."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tools.sql.errors import DatabaseUnavailable
from tools.sql.schema.prompt_text import size
from tools.sql.sources import Sources, cited
from tools.sql.sources.availability import Availability
from tools.text import shorten

if TYPE_CHECKING:
    from tools.sql.dbt.metrics.layer import ListedMetric, SemanticLayer

_OPENING = (
    "## Governed metrics\n"
    "These are the company's own definitions. When one is what a question asks for, get it with "
    "query_metrics, and never with SQL of your own."
)
_MORE = "There are {count} more. A name that is not exact gets the nearest ones."
_DESCRIPTION_CHARS = (2000, 200, 80)  # the first with which the list fits is used


class SourceMetric(NamedTuple):
    """A metric, and the source that computes it."""

    source: str
    layer: "SemanticLayer"
    metric: "ListedMetric"


class MetricCatalog:
    """A metric is named as in dbt. With several projects, a named source's is billing:revenue."""

    def __init__(self, sources: Sources, availability: Availability) -> None:
        self._dbt = {name: each.dbt for name, each in sources.databases.items() if each.dbt}
        self._availability = availability
        self._text: tuple[list[SemanticLayer], int, str] = ([], 0, "")

    def __bool__(self) -> bool:
        """Whether any source has a dbt project, which may gain metrics at any time."""
        return bool(self._dbt)

    async def metrics(self) -> dict[str, SourceMetric]:
        """Those of the sources that are up. Raises DatabaseUnavailable if none is."""
        return self._by_name(await self._layers())

    async def outage(self) -> str:
        """Why some metrics may be missing. Empty if every source with a dbt project is up."""
        down = (await self._availability.schemas())[1]
        return "\n".join(why for name, why in down.items() if name in self._dbt)

    async def describe(self, max_tokens: int) -> str:
        """Empty if the profile can use no metric."""
        layers = {}
        with suppress(DatabaseUnavailable):  # the schema's text says so
            layers = await self._layers()
        if self._text[:2] != (made_of := (list(layers.values()), max_tokens)):
            usable = {
                name: each for name, each in self._by_name(layers).items() if each.layer.compiles
            }
            self._text = (*made_of, await asyncio.to_thread(_listing, usable, max_tokens * 3))
        return self._text[2]

    async def _layers(self) -> dict[str, "SemanticLayer"]:
        up = (await self._availability.schemas())[0] if self._dbt else {}
        return {name: each.latest.metrics for name, each in self._dbt.items() if name in up}

    def _by_name(self, layers: dict[str, "SemanticLayer"]) -> dict[str, SourceMetric]:
        """The names do not depend on which sources are up, so that none changes its meaning."""
        return {
            cited(source, name) if len(self._dbt) > 1 else name: SourceMetric(source, layer, metric)
            for source, layer in layers.items()
            for name, metric in layer.listed.items()
        }


def _listing(metrics: dict[str, SourceMetric], room: int) -> str:
    if not metrics:
        return ""
    groups: dict[tuple[str, ...], dict[str, ListedMetric]] = defaultdict(dict)
    for name, each in metrics.items():
        groups[each.metric.group_by][name] = each.metric
    for chars in _DESCRIPTION_CHARS:
        lines = [_OPENING]
        for group_by, group in groups.items():
            lines.append(f"By {', '.join(group_by) or 'nothing'}:")
            lines += [_line(name, metric, chars) for name, metric in group.items()]
        if sum(map(size, lines)) <= room:
            return "\n".join(lines)
    return "\n".join([_OPENING, *_names(metrics, room - size(_OPENING) - size(_MORE))])


def _line(name: str, metric: "ListedMetric", chars: int) -> str:
    is_same = metric.label.lower().replace(" ", "_") == metric.name
    text = shorten(metric.description, chars, len)
    return f"- {name}{'' if is_same else f' ({metric.label})'}{': ' * bool(text)}{text}"


def _names(names: Collection[str], room: int) -> list[str]:
    kept = [name for name in names if (room := room - size(name)) >= 0]
    more = len(names) - len(kept)
    return [", ".join(kept), *[_MORE.format(count=more)] * bool(more)]
