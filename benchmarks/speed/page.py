"""Puts measured figures into docs/performance.md."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"


def write_figure(figure):
    _replace_line(f"| {figure.name} |", str(figure))


def write_run(command, seconds, machine):
    """Says under a table how busy the machine was when its figures were taken."""
    start = f"`python -m benchmarks.{command}` took"
    _replace_line(start, f"{start} {seconds:.0f} s, on {machine} at the start.")


def _replace_line(start, line):
    page = PAGE.read_text("utf-8")
    [old] = re.findall(f"^{re.escape(start)}.*", page, re.MULTILINE)
    PAGE.write_text(page.replace(old, line), "utf-8")
