"""Decides which written knowledge and which verified queries a profile may be given."""

import asyncio
import logging
from collections.abc import Iterable

from config.access import THREAD_SOURCE
from tools.results import Query
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.hidden_names import HiddenNames, compare
from tools.sql.plan_check import PlanCheck
from tools.sql.schema import Schema
from tools.sql.sources import Sources
from tools.sql.sources.availability import Availability

log = logging.getLogger(__name__)


class Visibility:
    """Compares what a profile may read of each source with the whole of that source."""

    def __init__(
        self, sources: Sources, own: Availability, names: Iterable[str], whole: Availability
    ) -> None:
        """`own` watches the profile's `sources`, and `whole` all the `names`, with no rules."""
        rights = sources.rights
        self._narrowed = {
            name
            for name in names
            if name not in sources.databases or rights.role or rights.within(name).has_table_rules
        }
        self._watches = (own, whole)
        self._plans = {name: PlanCheck(each.source) for name, each in sources.databases.items()}
        # The last schemas stand in while a source is down, so an outage takes nothing away.
        self._own: dict[str, Schema] = {}
        self._whole: dict[str, Schema] = {}
        self._compared: list[Schema] = []
        self._hidden = HiddenNames()

    @property
    def narrows(self) -> bool:
        return bool(self._narrowed)

    async def hidden(self) -> HiddenNames | None:
        """None if that cannot be known, because a source with hidden parts was never reached."""
        if not self._narrowed:
            return self._hidden
        own, whole = await asyncio.gather(*map(_schemas, self._watches))
        self._own |= own
        self._whole |= whole
        unknown = self._narrowed - self._whole.keys()
        if unknown := unknown | (self._narrowed & self._plans.keys()) - self._own.keys():
            log.warning(
                "a restricted profile is given no instructions, glossary or notes until %s can be "
                "read, because they might name something hidden there",
                ", ".join(sorted(unknown)),
            )
            return None
        readable = list(self._own.values())
        narrowed = [self._whole[name] for name in sorted(self._narrowed)]
        if list(map(id, readable + narrowed)) != list(map(id, self._compared)):
            self._compared, self._hidden = readable + narrowed, compare(readable, narrowed)
        return self._hidden

    async def would_run(self, query: Query) -> bool:
        """Whether the profile could run every database query that this one consists of."""
        up = await _schemas(self._watches[0])
        try:
            for step in (each for each in query.chain() if each.source != THREAD_SOURCE):
                if not (step.source in up and await self._plans[step.source].would_run(step.sql)):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True


async def _schemas(watch: Availability) -> dict[str, Schema]:
    try:
        return (await watch.schemas())[0]
    except (DatabaseUnavailable, QueryFailed):
        return {}
