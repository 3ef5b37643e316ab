"""The name under which version 0.1 offered `bots.rendering.tables.csv_file`, for its platforms."""

from bots.rendering.tables.csv_file import csv_file, csv_line

__all__ = ["csv_file", "csv_line"]
