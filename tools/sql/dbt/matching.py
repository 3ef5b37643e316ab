"""Finds the tables and columns that a manifest means, among those that a profile may read."""

from collections import defaultdict

from config.access import name_parts
from tools.sql.dbt.manifest import Address
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn


class Matcher:
    """A name matches as it is written, or else in another case if only one thing has it.

    A table of the same name in another schema never matches: it may hold other rows. Hidden
    tables and columns take part, so that a readable one is never taken for its hidden namesake.
    """

    def __init__(self, own: Schema, whole: Schema, has_schemas: bool = True) -> None:
        self._own = {table.full_label: table for table in own.tables}
        self._all = self._own | {table.full_label: table for table in whole.tables}
        self._has_schemas = has_schemas
        self._by_name: dict[str, list[Table]] = defaultdict(list)
        for table in self._all.values():
            self._by_name[table.name.casefold()].append(table)

    def table(self, address: Address) -> Table | None:
        found = [each for each in self.namesakes(address) if self._lies_at(each, address)]
        if len(found) > 1:
            found = [each for each in found if (each.schema, each.name) == address[1:]]
        return self._own.get(found[0].full_label) if len(found) == 1 else None

    def namesakes(self, address: Address) -> list[Table]:
        """In any schema, and hidden ones too."""
        return self._by_name.get(address.name.casefold(), [])

    def column(self, table: Table, name: str) -> TableColumn | None:
        name = _unquoted(name)
        columns = (*table.columns, *self._all[table.full_label].columns)
        names = {each.name for each in columns if each.name.casefold() == name.casefold()}
        wanted = names.pop() if len(names) == 1 else name
        return next((each for each in table.columns if each.name == wanted), None)

    def _lies_at(self, table: Table, address: Address) -> bool:
        if not self._has_schemas:
            return True
        # Only Trino reads several databases. Elsewhere, the source's URL says which is meant.
        if len(parts := name_parts(table.full_label)) == 3:
            place = [_unquoted(part).casefold() for part in parts[:2]]
            return place == [address.database.casefold(), address.schema.casefold()]
        return table.schema.casefold() == address.schema.casefold()


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if name[:1] in ('"', "`") and name[:1] == name[-1:] else name
