"""Word's form fields and content controls, and the fields whose text no run holds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lxml import etree
from lxml.etree import Element

from tools.documents.readers.formatting import equations, inline, symbols
from tools.documents.readers.formatting.inline import TextRun
from tools.documents.readers.formatting.numbering import W, value
from tools.documents.readers.office.word_styles import OFF

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_SYMBOL = re.compile(r'\s*SYMBOL\s+(0x[\da-f]+|\d+)(?:.*\\f\s*(?:"([^"]*)"|(\S+)))?', re.I)
_RUBY = re.compile(r"\\o\s*(?:\\a\w\s*)?\(\\s\\up\s*\d+\((.*)\)[,;](.*)\)", re.I)
_SWITCH = re.compile(r"\\(f|r|s\s*\\up|s\s*\\do)\s*\d*\(([^()]*)\)", re.I)


@dataclass
class _Field:
    start: Element
    instruction: str = ""
    has_result: bool = False
    result: list[TextRun] = field(default_factory=list)


def resolve_controls(root: Element) -> None:
    """Rewrites the text of check boxes, and of controls that only show their prompt."""
    for control in root.iter(W + "sdt"):
        texts = control.findall(f"{W}sdtContent//{W}t")
        shown = "".join(text.text or "" for text in texts)
        box = control.find(f"{W}sdtPr/{_W14}checkbox")
        if box is not None and shown not in symbols.MARKS:
            # The box is drawn with some other character, so its state says what that means.
            states = (state.get(_W14 + "val", "1") for state in box.iterfind(_W14 + "checked"))
            mark = _box(next(states, "0"))
            etree.strip_elements(control, W + "t", W + "sym")
            run = control.find(f"{W}sdtContent//{W}r")
            run = etree.SubElement(control, W + "r") if run is None else run
            etree.SubElement(run, W + "t").text = mark
        elif box is None and texts and value(control, "sdtPr/showingPlcHdr") not in (None, *OFF):
            for text in texts:
                text.text = ""
            texts[0].text = inline.unfilled(shown)


def resolve_fields(items: Iterable[TextRun | Element]) -> list[TextRun]:
    """A paragraph's runs, with each field, given by its marks, replaced by what it shows."""
    runs: list[TextRun] = []
    opened: list[_Field] = []
    for item in items:
        if isinstance(item, TextRun):
            shown = [item]
        elif (kind := item.get(W + "fldCharType")) == "begin":
            opened.append(_Field(item))
            continue
        elif not opened:  # the field began in an earlier paragraph
            continue
        elif kind == "end":
            shown = list(_shown(opened.pop()))
        else:
            opened[-1].has_result |= kind == "separate"
            opened[-1].instruction += item.text or "" if kind is None else ""
            continue
        if not opened:
            runs += shown
        elif opened[-1].has_result:
            opened[-1].result += shown
        else:
            opened[-1].instruction += "".join(run.text for run in shown)
    return runs + [run for unfinished in opened for run in _shown(unfinished)]


def computed(instruction: str) -> TextRun:
    """What a SYMBOL or EQ field shows. Word saves no result for these."""
    if match := _SYMBOL.match(instruction):
        code = int(match[1], 16 if "x" in match[1].lower() else 10)
        return TextRun(symbols.symbol(code, match[2] or match[3]))
    name, _, text = instruction.strip().partition(" ")
    if name.upper() != "EQ":
        return TextRun("")
    if ruby := _RUBY.search(text):
        return TextRun(ruby[2], ruby=ruby[1])
    # Switches that are not known stay as they are written, so their numbers stay apart.
    return TextRun(_SWITCH.sub(_switch, text).strip(), apart=True)


def _switch(match: re.Match[str]) -> str:
    kind, arguments = match[1].lower(), re.split(";" if ";" in match[2] else ",", match[2])
    if kind == "f" and len(arguments) == 2:
        return f" {equations.fraction(*arguments)} "
    if kind == "r":
        return f" {equations.radical(arguments[-1], ''.join(arguments[:-1]))} "
    return match[0] if kind == "f" else f"{'^' if kind.endswith('up') else '_'}({match[2]})"


def _shown(found: _Field) -> Iterator[TextRun]:
    start = found.start
    is_empty = not any(run.text.strip() for run in found.result)
    if value(start, "ffData/checkBox") is not None:
        states = (value(start, f"ffData/checkBox/{name}") for name in ("checked", "default"))
        yield TextRun(_box(next((state for state in states if state is not None), "0")), apart=True)
    elif value(start, "ffData/ddList") is not None:
        entries = dict(enumerate(start.iterfind(f"{W}ffData/{W}ddList/{W}listEntry")))
        at = value(start, "ffData/ddList/result") or value(start, "ffData/ddList/default") or 0
        entry = entries.get(int(at))
        choice = "" if entry is None else entry.get(W + "val", "").strip()
        yield TextRun(choice or inline.unfilled(), apart=True)
    elif value(start, "ffData/textInput") is not None:
        yield TextRun(inline.unfilled() if is_empty else inline.join(found.result), apart=True)
    elif is_empty and (run := computed(found.instruction)).text:
        yield run
    else:
        yield from found.result


def _box(state: str) -> str:
    return symbols.UNCHECKED if state in OFF else symbols.CHECKED
