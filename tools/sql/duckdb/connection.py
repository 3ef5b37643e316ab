"""Opens DuckDB in a child process, with nothing that could install code or spill to disk."""

from dataclasses import dataclass

import duckdb

from tools.sql.quoting import literal

Connection = duckdb.DuckDBPyConnection

_THREADS = 2  # each one reserves address space, which is what the child's limit counts


@dataclass(frozen=True)
class Options:
    """What all connections of one child process share."""

    time_zone: str
    memory_bytes: int


def connect(options: Options) -> Connection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "allow_persistent_secrets": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "threads": _THREADS,
            # This is no cap, but it makes DuckDB plan for the memory that it really has.
            "memory_limit": f"{options.memory_bytes * 2 // 3}B",
        }
    )
    connection.execute(
        f"SET TimeZone = {literal(options.time_zone)}; SET Calendar = 'gregorian'; "
        "SET enable_progress_bar = false; SET enable_external_file_cache = false; "
        # Otherwise 1 / 0 is infinity, which would pass for a figure.
        "SET ieee_floating_point_ops = false"
    )
    return connection


def file_literal(path: str) -> str:
    """A path for DuckDB's readers, which would take its *, ? and [ for wildcards."""
    return literal("".join(f"[{each}]" if each in "*?[" else each for each in path))


def read_parquet(path: str) -> str:
    # A folder named like year=2025 must not add a column.
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
