"""The CSS properties that change what a page says, such as hidden, struck or raised text.

Rules apply if their selectors name only tags, classes and ids, with any ancestors or parents.
Rules within `@media` and the like depend on the device, and are left out, except for `screen`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml.etree import Element

_PROPERTIES = {"display", "text-decoration", "vertical-align", "font-family", "position", "top"}
_PROPERTIES.add("visibility")
_COMMENT = re.compile(r"/\*.*?(\*/|\Z)|<!--|-->", re.DOTALL)
_COMPOUND = re.compile(r"(\*|[\w-]+)?([.#][\w-]+)*")
# Linked style sheets are not fetched. These are the class names of Tailwind and Bootstrap.
_FRAMEWORKS = ".line-through, .text-decoration-line-through { text-decoration: line-through }"


class _Rule(NamedTuple):
    rank: tuple[int, int, int, int]  # the selector's ids, classes and tags, and the rule's order
    steps: list[set[str]]  # what the element must be, then each ancestor; {">"} means "parent"
    declarations: dict[str, str]


class Stylesheet:
    """The rules in a page's `<style>` elements."""

    def __init__(self, root: Element) -> None:
        self._rules: dict[str, list[_Rule]] = {}  # by one name that the element must have
        sheets = (s.text or "" for s in root.iter("style") if s.get("media", "").lower() != "print")
        rules = (rule for sheet in (_FRAMEWORKS, *sheets) for rule in _rules(sheet))
        for order, (selectors, body) in enumerate(rules):
            if declarations := _declarations(body):
                for selector in selectors.split(","):
                    self._add(selector, order, declarations)

    def properties(self, node: Element) -> dict[str, str]:
        rules = [
            rule
            for name in (*_names(node), "*")
            for rule in self._rules.get(name, ())
            if _matches(node, rule.steps)
        ]
        layers = [rule.declarations for rule in sorted(rules, key=lambda rule: rule.rank)]
        found: dict[str, str] = {}
        for layer in (*layers, _declarations(node.get("style", ""))):
            for name, value in layer.items():
                if "!" in value or "!" not in found.get(name, ""):  # !important
                    found[name] = value
        return {name: value.partition("!")[0].strip() for name, value in found.items()}

    def _add(self, selector: str, order: int, declarations: dict[str, str]) -> None:
        parts = selector.replace(">", " > ").split()[::-1]
        if not parts or not all(part == ">" or _COMPOUND.fullmatch(part) for part in parts):
            return
        steps = [
            {name if name[0] in ".#" else name.lower() for name in re.findall(r"[.#]?[\w>-]+", p)}
            for p in parts
        ]
        kinds = [name[0] for step in steps for name in step if name != ">"]
        ids, classes = kinds.count("#"), kinds.count(".")
        rule = _Rule((ids, classes, len(kinds) - ids - classes, order), steps, declarations)
        self._rules.setdefault(min(steps[0], default="*"), []).append(rule)


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each rule's selectors and declarations."""
    opened: list[str] = []
    pieces = re.split("([{}])", _COMMENT.sub(" ", sheet))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2].strip())
        elif opened:
            selectors = opened.pop()
            applies = all(re.fullmatch(r"@media (screen|all)|@layer.*", each) for each in opened)
            if applies and "(" not in selectors:
                yield selectors, text


def _declarations(body: str) -> dict[str, str]:
    found = {}
    for declaration in body.lower().split(";"):
        name, _, value = declaration.partition(":")
        if (name := name.strip().removesuffix("-line")) in _PROPERTIES:
            found[name] = value
    return found


def _names(node: Element) -> set[str]:
    classes = (f".{name}" for name in node.get("class", "").split())
    return {str(node.tag), f"#{node.get('id', '')}", *classes}


def _matches(node: Element, steps: list[set[str]]) -> bool:
    if not steps[0] <= _names(node):
        return False
    if len(steps) == 1:
        return True
    ancestors = [_names(ancestor) for ancestor in node.iterancestors()]
    reached, is_parent = {-1}, False  # the ancestors at which the steps so far can end
    for step in steps[1:]:
        if step == {">"}:
            is_parent = True
            continue
        nearest = min(reached, default=len(ancestors))
        reached = {
            at
            for at, names in enumerate(ancestors)
            if step <= names and (at - 1 in reached if is_parent else at > nearest)
        }
        is_parent = False
    return bool(reached)
