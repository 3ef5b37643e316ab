"""Long Markdown as messages that each fit, and each read well alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

from wcwidth import iter_graphemes

from bots.rendering.markdown import Fence, fences_in, lines_of
from bots.rendering.text import Measure, most, utf16_length

Fits = Callable[[str], bool]

_MAX_LANGUAGE = 20

# A cut goes at the end of a match, best first. Backticks at the start of a part would be a fence.
_NO_FENCE = r"(?![ \t]|```|~~~)"
_CUTS = (
    re.compile(r"\n(?:[ \t\r]*\n)+"),
    re.compile(r"\n"),
    re.compile(
        rf"(?:(?<!\d)[.!?][\"')”]*[ \t]+|[。！？；](?![。！？])[”’）」]*+[ \t]*){_NO_FENCE}"
    ),
    re.compile(rf"(?:[ \t]++|[，、]){_NO_FENCE}"),
    # Unspaced text: anywhere but inside a number or a Latin word.
    re.compile(r"(?:[A-Za-z0-9.,]+|.)(?![`~])"),
    re.compile(r".(?!```|~~~)", re.DOTALL),
)


def split_prose(text: str, limit: int, measure: Measure = utf16_length) -> list[str]:
    """Parts within `limit`, none blank. Only white space at the cuts is dropped.

    A fence that fits stays whole. One that cannot fit is closed and reopened, and one that the
    author left open is closed.
    """

    def fits(part: str) -> bool:
        return measure(_trimmed(part)) <= limit

    text = _mended(text)
    lines, done = lines_of(text), 0
    pieces: list[str] = []
    for block in fences_in(text):
        pieces += _pieces("".join(lines[done : block.start]), fits)
        pieces += _fence_pieces(block, "".join(lines[block.start : block.end]), fits)
        done = block.end
    pieces += _pieces("".join(lines[done:]), fits)
    return [part for part in map(_trimmed, _packed(pieces, fits)) if part]


def _mended(text: str) -> str:
    """Models end a fence on its last line of code, which by the rules leaves it open."""
    for block in fences_in(text):
        if not block.closed:
            lines = lines_of(text)
            head, rest = "".join(lines[: block.start + 1]), "".join(lines[block.start + 1 :])
            mended = re.sub(rf"(?m)(?<=[^\s`~>])(?={block.marker}[ \t]*$)", "\n", rest)
            if mended != rest:
                return head + mended
    return text


def _fence_pieces(block: Fence, source: str, fits: Fits) -> list[str]:
    if block.closed and fits(source):
        return [source]
    container = source[: source.index(block.marker)].strip()  # a list's bullet, or a quote's mark
    before = _pieces(f"{container}\n" if container else "", fits)

    info, code = block.info, block.code if block.closed else block.code.rstrip("\n")
    if len(info.split()) > 1 or len(info) > _MAX_LANGUAGE:  # not a language: the first line of code
        info, code = "", f"{info}\n{code}"
    # A cut could leave markers from within the code alone on a line, so use a longer marker.
    runs = re.findall(f"{block.marker}+", code)
    marker = max(runs) + block.marker[0] if runs else block.marker

    def fenced(code: str) -> str:
        return f"{marker}{info}\n{code.removesuffix(chr(10))}\n{marker}\n"

    def fits_fenced(code: str) -> bool:
        return fits(fenced(code))

    if not fits_fenced("😀"):  # the markers leave no room for any code
        return _pieces(source, fits)
    parts = _packed(_pieces(code, fits_fenced), fits_fenced)
    return before + [fenced(part) for part in parts or [""]]


def _pieces(text: str, fits: Fits, level: int = 0) -> list[str]:
    """`text` in pieces that fit, cut no finer than it must be."""
    if len(text) <= 1 or fits(text):
        return [text] if text else []
    if level == len(_CUTS):
        graphemes = list(iter_graphemes(text))
        # Only a grapheme longer than a whole message is ever taken apart.
        return [piece for each in graphemes for piece in ([each] if fits(each) else each)]
    return [piece for part in _cut(text, _CUTS[level]) for piece in _pieces(part, fits, level + 1)]


def _cut(text: str, where: re.Pattern[str]) -> Iterator[str]:
    cuts = {match.end() for match in where.finditer(text)}
    if cuts:
        cuts.intersection_update(accumulate(map(len, iter_graphemes(text))))
    return (text[start:end] for start, end in pairwise(sorted({0, *cuts, len(text)})))


def _packed(pieces: Sequence[str], fits: Fits) -> list[str]:
    parts, start = [], 0

    def run_fits(count: int) -> bool:
        return fits("".join(pieces[start : start + count]))

    while start < len(pieces):
        count = most(len(pieces) - start, run_fits) or 1
        parts.append("".join(pieces[start : start + count]))
        start += count
    return parts


def _trimmed(part: str) -> str:
    """Without blank lines around it. The first line keeps its indent, which may nest a list."""
    part = part.rstrip()
    blank = part[: len(part) - len(part.lstrip())]
    return part[blank.rfind("\n") + 1 :]
