"""Cuts the tables, as they were read from the catalogs, down to what a profile may be shown."""

import re
from collections.abc import Callable
from typing import Any

from tools.sql.postgres.access.rules import Rules

_WORD = re.compile(r"[a-z\d_]+")


def narrowed(tables: list[dict[str, Any]], rules: Rules) -> list[dict[str, Any]]:
    denied, is_fit = rules.for_query, _comment_check(rules)
    allowed = {each["oid"]: each for each in tables if each["oid"] not in denied.denied_tables}
    kept = []
    for oid, table in allowed.items():
        info = rules.relation_infos[oid]
        if info.is_partition and any(each.oid in allowed for each in rules.ancestors(info)):
            continue
        columns = [
            [number, name, *typed, comment if is_fit(comment) else None, labels]
            for number, name, *typed, comment, labels in table["columns"] or ()
            if name not in denied.hides(oid)
        ]
        comment = table["comment"] if is_fit(table["comment"]) else None
        kept.append(table | {"columns": columns, "comment": comment})
    return kept


def without_values(tables: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Removes an enum's labels, since they reveal its column's values."""
    return [
        table | {"columns": [[*column[:-1], None] for column in table["columns"] or ()]}
        for table in tables
    ]


def _comment_check(rules: Rules) -> Callable[[str | None], bool]:
    """Whether a comment names no hidden table, and no hidden column of a table that is shown."""
    denied = rules.for_query
    names = {
        name.lower()
        for oid, table in rules.relation_infos.items()
        for name in ([table.name] if oid in denied.denied_tables else denied.hides(oid))
    } & rules.concealed
    phrases = [name for name in names if not _WORD.fullmatch(name)]

    def is_fit(comment: str | None) -> bool:
        text = (comment or "").lower()
        return names.isdisjoint(_WORD.findall(text)) and not any(each in text for each in phrases)

    return is_fit
