"""Joins a PDF page's characters into text, keeping raised, lowered and stacked digits apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from tools.documents.readers.pdf.glyphs import Glyph
from tools.documents.readers.pdf.page_marks import Drawings, PageBox
from tools.documents.readers.pdf.placed import PlacedText

# Distances are in multiples of the font's size.
_SAME_BASELINE = 0.04
_SMALLER = 0.87
_STARTS_NUMBER = re.compile(r"[-+−.,]?\d")
_ENDS_NUMBER = re.compile(r"\d[.,]?$")
_SLASHES = ("/", "⁄", "∕")


@dataclass(slots=True)
class _Run:
    """Neighbouring characters of one size on one baseline."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    baseline: float
    size: float
    level: bool
    spaced: bool
    struck: bool
    divided: bool


def pieces(glyphs: list[Glyph], drawings: Drawings) -> Iterator[PlacedText]:
    """Stretches of text with no wide gap in them, in the order in which they were written."""
    group: list[_Run] = []
    for run in _with_fractions(_runs(glyphs), drawings):
        # Split only where PDFium saw a word end, since some fonts have wrong character boxes.
        if group and run.spaced and not _follows(group[-1], run):
            yield _piece(group, drawings)
            group = []
        group.append(run)
    if group:
        yield _piece(group, drawings)


def _runs(glyphs: list[Glyph]) -> list[_Run]:
    runs: list[_Run] = []
    for glyph in glyphs:
        size, level = glyph.style.size, glyph.style.level
        run = _Run(
            glyph.letter,
            *glyph.box,
            glyph.baseline,
            size,
            level,
            glyph.spaced,
            glyph.struck,
            glyph.divided,
        )
        if runs and _is_same_run(last := runs[-1], run):
            last.text += " " * run.spaced + run.text
            last.right, last.baseline = run.right, run.baseline
            last.top, last.bottom = min(last.top, run.top), max(last.bottom, run.bottom)
        else:
            runs.append(run)
    return runs


def _is_same_run(last: _Run, run: _Run) -> bool:
    if last.struck != run.struck or (run.spaced and not _follows(last, run)):
        return False
    if not (last.level and run.level):
        return last.level == run.level
    small, large = sorted([last.size, run.size])
    return small >= _SMALLER * large and abs(last.baseline - run.baseline) <= _SAME_BASELINE * large


def _follows(last: _Run, run: _Run) -> bool:
    height = max(last.bottom - last.top, run.bottom - run.top)
    beside = run.top <= last.bottom and run.bottom >= last.top and not run.divided
    return beside and -2 * height < run.left - last.right < 0.9 * height


def _with_fractions(runs: list[_Run], drawings: Drawings) -> list[_Run]:
    found: list[_Run] = []
    at = 0
    while at < len(runs):
        fraction = None
        if at + 1 < len(runs) and _is_stacked(runs[at], runs[at + 1]):
            fraction = _fraction(
                runs[at], runs[at + 1], found[-1:] + runs[at + 2 : at + 3], drawings
            )
        found.append(fraction or runs[at])
        at += 2 if fraction else 1
        if fraction and at < len(runs) and runs[at].text[0].isalnum():
            runs[at].spaced = True
    return found


def _is_stacked(one: _Run, other: _Run) -> bool:
    size = max(one.size, other.size)
    off_centre = abs(one.left + one.right - other.left - other.right) / 2
    return off_centre < 0.3 * size and 0.6 * size < abs(one.baseline - other.baseline) < 2 * size


def _fraction(one: _Run, other: _Run, neighbours: list[_Run], drawings: Drawings) -> _Run | None:
    """Two stacked runs as "3/2", if a bar separates them and they stand in a line of text.

    Without that line they may as well be an amount and the total under it.
    """
    upper, lower = sorted([one, other], key=lambda run: run.baseline)
    left, right, size = min(one.left, other.left), max(one.right, other.right), upper.size
    bars = [
        rule.box
        for rule in drawings.rules_between(upper.baseline, lower.baseline - 0.5 * size)
        if abs(rule.box.left - left) < 0.6 * size and abs(rule.box.right - right) < 0.6 * size
    ]
    beside = [
        run
        for run in neighbours
        if upper.baseline + 0.1 * size < run.baseline < lower.baseline - 0.1 * size
        and max(run.left - right, left - run.right) < 1.5 * run.size
    ]
    if not (bars and beside):
        return None
    terms = (
        run.text if re.fullmatch(r"[\w.,]+", run.text) else f"({run.text})"
        for run in (upper, lower)
    )
    return replace(
        beside[0], text="/".join(terms), left=left, right=right, spaced=True, struck=upper.struck
    )


def _piece(runs: list[_Run], drawings: Drawings) -> PlacedText:
    body = max(runs, key=lambda run: (round(run.size), len(run.text)))
    gaps = [_before(runs, at, body) for at in range(len(runs))]
    text = ""
    for struck, group in groupby(zip(gaps, runs, strict=True), lambda pair: pair[1].struck):
        part = "".join(gap + run.text for gap, run in group)
        text += f"{' ' * part.startswith(' ')}~~{part.strip()}~~" if struck else part
    # Rare Chinese characters and emoji may come as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
    top, bottom = min(run.top for run in runs), max(run.bottom for run in runs)
    box = PageBox(runs[0].left, runs[-1].right, top, bottom)
    return PlacedText(text, *box, drawings.borders(box))


def _before(runs: list[_Run], at: int, body: _Run) -> str:
    """What separates a run from the one before it: ^ if it is raised, _ if lowered, or a space."""
    run, last = runs[at], runs[at - 1] if at else None
    # PDFium may take a change of baseline for the end of a word.
    touches = last is not None and run.left - last.right < 0.12 * run.size
    space = " " * run.spaced
    is_number = _STARTS_NUMBER.match(run.text)
    after_number = last is not None and _ENDS_NUMBER.search(last.text)
    shift = _shift(run, body) if touches or run.size < _SMALLER * body.size else 0
    if shift and last and last.text.endswith(_SLASHES):
        return ""
    ahead = "".join(each.text for each in runs[at : at + 2])
    if shift > 0 and ahead.lstrip("0123456789").startswith(_SLASHES):
        return " "  # the numerator of a slanted fraction
    if shift > 0 and is_number:
        return "^" if touches else f"{space}^"
    if shift < 0 and is_number and after_number:
        return "_" if touches else f"{space}_"
    return " " if is_number and after_number else space


def _shift(run: _Run, body: _Run) -> int:
    """1 for a superscript, -1 for a subscript, else 0."""
    rise = body.baseline - run.baseline
    least = _SAME_BASELINE if run.size < _SMALLER * body.size else 0.15
    if not (run.level and body.level) or abs(rise) <= least * body.size:
        return 0
    return 1 if rise > 0 else -1
