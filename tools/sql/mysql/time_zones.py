"""Finds the time zones that a query converts between."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError


def zones_named(sql: str) -> list[str]:
    """Those that its calls of CONVERT_TZ spell out, each as an SQL string."""
    if "convert_tz" not in sql.lower() or sql.startswith("EXPLAIN"):
        return []
    try:
        calls = sqlglot.parse_one(sql, "mysql").find_all(exp.ConvertTimezone)
    except (SqlglotError, RecursionError):
        return []
    zones = (call.args.get(side) for call in calls for side in ("source_tz", "target_tz"))
    return sorted({zone.sql("mysql", comments=False) for zone in zones if zone and zone.is_string})
