"""Equations on one line, such as `(a+b)/2`: Office's (OMML) and those of web pages (MathML)."""

import re
from collections.abc import Iterable

from lxml.etree import Element

from tools.documents.readers.formatting import symbols
from tools.documents.readers.formatting.inline import strike

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_OFF = ("0", "false", "off")
_TERM = re.compile(r"\d+([.,]\d+)*|[^\W\d_]+|\S")
_ACCENTS = {"^": "\u0302", "¯": "\u0305", "‾": "\u0305", "~": "\u0303", "→": "\u20d7"}
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: "·", 0x2063: ",", 0x2064: " "}


def fraction(above: str, below: str) -> str:
    return f"{_term(above)}/{_term(below)}"


def radical(radicand: str, degree: str = "") -> str:
    if degree.strip() in ("", "2"):
        return f"√{_term(radicand)}"
    return f"({_term(radicand)}^{_term(fraction('1', degree))})"


def omml(node: Element) -> str:
    """The text of an Office equation, or of a part of one."""

    def part(name: str) -> str:
        child = node.find(M + name)
        return "" if child is None else omml(child)

    def parts(name: str) -> list[str]:
        return [omml(child) for child in node.iterfind(M + name)]

    def setting(name: str, default: str) -> str:
        found = node.find(f"{node.tag}Pr/{M}{name}")
        return default if found is None else found.get(M + "val", "")

    def is_on(name: str) -> bool:
        return setting(name, "0") not in _OFF

    match _name(node):
        case "r":
            return _omml_run(node)
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return f" {_scripts('', part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return _scripts(part("e"), part("lim"), "") + " "
        case "limUpp":
            return _scripts(part("e"), "", part("lim")) + " "
        case "rad":
            return radical(part("e"), "" if is_on("degHide") else part("deg"))
        case "d":
            inside = setting("sepChr", "|").join(parts("e"))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "nary":
            lower = "" if is_on("subHide") else part("sub")
            upper = "" if is_on("supHide") else part("sup")
            return f"{_scripts(setting('chr', '∫'), lower, upper)} {_term(part('e'))}"
        case "func":
            return f"{part('fName').strip()} {_term(part('e'))}"
        case "m":
            return f"[{'; '.join(parts('mr'))}]"
        case "mr":
            return ", ".join(parts("e"))
        case "eqArr":
            return "; ".join(parts("e")).replace("&", "")
        case "oMathPara":
            return "\n".join(parts("oMath"))
        case "acc":
            return _term(part("e")) + setting("chr", "\u0302")
        case "bar":
            return _term(part("e")) + ("\u0305" if setting("pos", "bot") == "top" else "\u0332")
        case "phant" if setting("show", "1") in _OFF:
            return ""
        case "borderBox" if any(map(is_on, ("strikeH", "strikeBLTR", "strikeTLBR"))):
            return strike(part("e"))
    return _sequence((_name(child), omml(child)) for child in node.iterchildren("*"))


def mathml(node: Element) -> str:
    """The text of a MathML element."""
    name, children = _name(node), list(node.iterchildren("*"))
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if name == "mspace":
        return " "
    if not children:
        return re.sub(r"\s+", " ", node.text or "").translate(_INVISIBLE_OPERATORS)
    texts = [mathml(child).strip() or " " for child in children]
    first, second, third, *_ = *texts, "", ""
    row = _sequence(zip(map(_name, children), texts, strict=True))
    match name:
        case "mfrac" if re.fullmatch(r"0[a-z]*", node.get("linethickness", "")):
            return f"{first}; {second}"
        case "mfrac":
            return fraction(first, second)
        case "mover" if second in _ACCENTS:
            return _term(first) + _ACCENTS[second]
        case "msup" | "mover":
            return _scripts(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "mmultiscripts":
            names = [*map(_name, children), "mprescripts"]
            at = names.index("mprescripts")
            before, after = texts[at + 1 :], texts[1:at]
            prescripts = _scripts("", " ".join(before[::2]), " ".join(before[1::2]))
            return f"{prescripts} {_scripts(first, ' '.join(after[::2]), ' '.join(after[1::2]))}"
        case "msqrt":
            return radical(row)
        case "mroot":
            return radical(first, second)
        case "mfenced":
            inside = f"{node.get('separators', ',')[:1]} ".join(texts)
            return f"{node.get('open', '(')}{inside}{node.get('close', ')')}"
        case "mtable" | "mstack":
            return f"[{'; '.join(texts)}]"
        case "mtr" | "mlabeledtr":
            return ", ".join(texts)
        case "menclose" if "strike" in node.get("notation", ""):
            return strike(row)
    return row


def _omml_run(run: Element) -> str:
    """Its properties are Word's or PowerPoint's, as the equation is in one or the other."""
    text = symbols.shown("".join(t.text or "" for t in run.iterfind("{*}t")), None)
    for properties in run.iterfind("{*}rPr"):
        on = {_name(p) for p in properties if not set(p.values()).intersection(_OFF)}
        if "vanish" in on:
            return ""
        if on & {"strike", "dstrike"} or properties.get("strike", "noStrike") != "noStrike":
            return strike(text)
    return text


def _name(node: Element) -> str:
    return re.sub(".*[}:]", "", str(node.tag))


def _sequence(parts: Iterable[tuple[str, str]]) -> str:
    """Joins the parts of a row, each with its tag. Only plain characters may touch each other."""
    line, previous = "", ""
    for name, text in parts:
        if not text:
            continue
        is_plain = {name, previous} <= {"r", "ins", "mi", "mn", "mo", "mtext"}
        opens = text[0].isalnum() or text[0] in "(√~"
        if line and (line[-1].isalnum() or line[-1] in ")~") and opens and not is_plain:
            # 1 1/2 is a mixed number, but 2 before x/3 is a product.
            if name in ("f", "mfrac") and not re.fullmatch(r"\d+/\d+", text):
                text = f"({text})"
            line += "" if text[0] == "(" and previous in ("r", "mi", "mn") else " "
        elif line.endswith("~~"):
            line += " "
        line, previous = line + text, name
    return line


def _scripts(base: str, lower: str, upper: str) -> str:
    marks = (mark + _term(text) for mark, text in (("_", lower), ("^", upper)) if text.strip())
    return _term(base) + "".join(marks)


def _term(text: str) -> str:
    """In brackets, unless it is one number, one name, or in brackets already."""
    text = text.strip()
    if not text or _TERM.fullmatch(text):
        return text
    depth = 0
    for at, character in enumerate(text, 1):
        depth += (character in "([") - (character in ")]")
        if depth == 0:
            return text if at == len(text) else f"({text})"
    return f"({text})"
