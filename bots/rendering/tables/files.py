"""A result as a file of either kind."""

from bots.platform import Attachment
from bots.rendering.tables.csv_file import csv_file
from bots.rendering.tables.excel_file import excel_file
from tools.results import QueryResult


def file_name(result: QueryResult) -> str:
    """The name for the kind of file that the model asked for, or else for a CSV."""
    return f"result.{result.display.attach or 'csv'}"


def result_file(result: QueryResult, name: str, *, max_bytes: int | None = None) -> Attachment:
    if result.display.attach == "xlsx":
        return excel_file([result], name, max_bytes=max_bytes)
    return csv_file(result, name, max_bytes=max_bytes)
