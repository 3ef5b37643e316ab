"""When a query finds nothing, says which keys or values of its JSON and arrays are not stored.

The engines write a path in many ways, but always as constants that follow the column's name. So
those are read from the text, and one reading serves every engine. It only ever gives a hint.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from tools.sql.quoting import literal
from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.terms import nearest
from tools.sql.schema.values.json_contents import Contents, SampledContents
from tools.sql.schema.values.stored_values import StoredValues

Path = tuple[str, ...]  # keys; the last step may be a value

_MOST_COLUMNS = 3
_MOST_PATHS = 6
_MOST_NEAR = 5
_MOST_KEYS = 20
_TEXT = r"'(?:[^']|'')*'"
_CLOSING = r"(?:\s|[)\]]|::\w+)*"
_LIST = rf"(?:{_TEXT}|(?:array\s*)?[(\[]\s*{_TEXT}(?:\s*,\s*{_TEXT})*)"
_STEP = re.compile(rf"{_CLOSING}(->>?|#>>?|@[?@]|\[|,)\s*({_TEXT}|\d+)")
_TEST = re.compile(rf"{_CLOSING}(=|in\b|\?[|&]?|@>|&&)\s*({_LIST})", re.IGNORECASE)
_JSON_PATH_KEY = re.compile(r"""\.(?:"([^"]+)"|(\w+\b)(?!\())|\["([^"]+)"\]""")


async def missed_json_filters(sql: str, tables: Sequence[Table], values: StoredValues) -> list[str]:
    """`tables` are those that the query reads."""
    used = [
        (table, column, paths)
        for table in tables
        for column in table.columns
        if values.may_hold_documents(table, column) and (paths := list(_paths(sql, column)))
    ]
    notes = []
    for table, column, paths in used[:_MOST_COLUMNS]:
        if found := await values.documents(table, column):
            name = f"{table.label}.{column.label}"
            notes += [_missed(name, found, *each) for each in paths[:_MOST_PATHS]]
    return list(dict.fromkeys(filter(None, notes)))


def _paths(sql: str, column: TableColumn) -> Iterator[tuple[Path, bool]]:
    """Each path into the column, and whether its last step is certainly a value."""
    name = rf"""(?<![\w'])["`]?{re.escape(column.name)}["`]?(?![\w'])"""
    member = rf"({_TEXT})\s*(?:=\s*any|member\s+of)\s*\(\s*(?:\w+\.)?"
    for use in re.finditer(f"(?:{member})?{name}", sql, re.IGNORECASE):
        path, end, in_call = [], use.end(), True
        while step := _STEP.match(sql, end):
            # After an operator or a bracket, a comma belongs to some other call.
            in_call = in_call and step[0].lstrip().startswith(",")
            if step[1] == "," and not in_call:
                break
            path += [key for text in _texts(step[2]) for key in _keys(text)]
            end = step.end()
        if path:
            yield tuple(path), False
        if use[1]:
            yield (*path, *_texts(use[1])), True
        elif (test := _TEST.match(sql, end)) and (path or test[1].lower() not in ("=", "in")):
            for text in _texts(test[2]):
                for rest in _contained(text) if test[1] in ("@>", "&&", "?|", "?&") else [(text,)]:
                    yield (*path, *rest), not test[1].startswith("?")


def _texts(sql: str) -> list[str]:
    return [each[1:-1].replace("''", "'") for each in re.findall(_TEXT, sql)]


def _keys(text: str) -> list[str]:
    """Of a JSON path, of PostgreSQL's {a,b}, or of one key."""
    if start := re.match(r"(?:lax |strict )?\$(?=[.\[]|$)[^?=<>!]*", text):
        return ["".join(groups) for groups in _JSON_PATH_KEY.findall(start[0])]
    keys = text[1:-1].split(",") if text.startswith("{") else [text]
    return [key.strip(' "') for key in keys if re.search(r"[^\W\d]", key) and ":" not in key]


def _contained(text: str) -> list[Path]:
    """The paths of a JSON constant, or the elements of an array's."""
    with suppress(ValueError):
        return list(_flattened(from_json(text)))
    return [(each,) for each in _keys(text)]


def _flattened(item: Any) -> Iterator[Path]:
    if isinstance(item, dict):
        for key, value in item.items():
            yield from ((key, *rest) for rest in _flattened(value))
    elif isinstance(item, list):
        for element in item:
            yield from _flattened(element)
    else:
        yield (item,) if isinstance(item, str) else ()


def _missed(column: str, found: SampledContents, path: Path, ends_in_value: bool) -> str:
    """A hint about the first step of the path that is not stored."""
    here, known = found.contents, 0
    while known < len(path) and path[known] in here.keys:
        here, known = here.keys[path[known]], known + 1
    if known == len(path) or (step := path[known]) in here.values:
        return ""
    place = f"{column} at {'.'.join(path[:known])}" if known else column
    where = "" if found.complete else " in a sample of the rows"
    is_last = known == len(path) - 1
    if not here.keys and is_last and (ends_in_value or here.is_array):
        near = [literal(each) for _, each in nearest(step, list(here.values), _MOST_NEAR)]
        missed = f"{place} has no value {literal(step[:100])}{where}."
        return f"{missed} The nearest stored values: {', '.join(near)}." if near else ""
    missed = f"{place} has no key {literal(step[:100])}{where}."
    if near := _near_keys(step, found.contents):
        return f"{missed} The nearest keys: {', '.join(near)}."
    # The key may be one of those that are withheld, and then it would be wrong to call it absent.
    if here.keys and here.all_keys:
        return f"{missed} Its keys: {', '.join(sorted(here.keys)[:_MOST_KEYS])}."
    return ""


def _near_keys(key: str, contents: Contents) -> list[str]:
    """At any depth, since the query may have looked at the wrong one."""
    paths = [path for path, _ in contents.places() if path]
    near = nearest(key, sorted({path[-1] for path in paths}), _MOST_NEAR)
    return [".".join(path) for _, name in near for path in paths if path[-1] == name][:_MOST_NEAR]
