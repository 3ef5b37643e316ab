"""Shows a result as a table that fits, or as a file."""

# Platforms written for version 0.1 import these from here.
from bots.rendering.escaping import escape_markdown
from bots.rendering.tables.layout import MAX_ROWS, Grid, fit, markdown_table, monospace_table
from bots.rendering.tables.layout import TextTable as Table
from tools.text import fence

__all__ = [
    "MAX_ROWS",
    "Grid",
    "Table",
    "escape_markdown",
    "fence",
    "fit",
    "markdown_table",
    "monospace_table",
]
