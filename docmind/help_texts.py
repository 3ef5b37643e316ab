"""What `help`, `tables` and `schedules` say."""

import re
from collections.abc import Iterator, Sequence

from bots import words
from bots.rendering.tables import escape_markdown
from bots.rendering.text import one_line, shorten
from docmind.schedules import Schedule
from graph.language import Language
from tools.sql.schema import Schema
from tools.sql.schema.sensitive_columns import is_private
from tools.sql.schema.tables import Table

_MOST_TABLES = 200
_NOT_A_MEASURE = re.compile(r"(^|[\W_])(id|no|number|code|year|key)$|编号$", re.IGNORECASE)


def help_text(schema: Schema | None, language: Language) -> str:
    tables = sorted(schema.tables if schema else (), key=_interest, reverse=True)
    questions = [question for table in tables[:3] for question in _examples(table, language)]
    listed = "\n".join(f"- {question}" for question in questions[:4])
    return words.HELP(
        language, examples=words.EXAMPLES(language, questions=listed) if listed else ""
    )


def tables_text(schema: Schema | None, language: Language) -> str:
    tables = schema.tables if schema else ()
    lines = [words.TABLES(language, count=len(tables)), ""]
    for table in tables[:_MOST_TABLES]:
        comment = f": {_plain(table.comment)}" if table.comment else ""
        lines.append(f"- **{_plain(table.label)}**{comment}")
    if (more := len(tables) - _MOST_TABLES) > 0:
        lines += ["", words.MORE_TABLES(language, count=more)]
    return "\n".join(lines).strip()


def schedules_text(schedules: Sequence[Schedule], with_places: bool, language: Language) -> str:
    lines = []
    for each in schedules:
        facts = [f"`{each.id}`", _plain(each.plan.question), each.plan.describe(language)]
        lines.append("- " + " · ".join([*facts, *[each.request.question.place] * with_places]))
    return (
        words.SCHEDULES(language, listed="\n".join(lines))
        if lines
        else words.NO_SCHEDULES(language)
    )


def _examples(table: Table, language: Language) -> Iterator[str]:
    name, kinds = _plain(table.label), _columns_by_kind(table)
    number = kinds.get("number")
    if number and "text" in kinds:
        yield words.TOTAL_BY(language, number=number, label=kinds["text"], table=name)
    if number and "time" in kinds:
        yield words.TREND(language, number=number, table=name)
    yield (words.LATEST if "time" in kinds else words.COUNT)(language, table=name)


def _columns_by_kind(table: Table) -> dict[str, str]:
    """The first column of each kind that is worth asking about."""
    keys = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
    return {
        column.kind: _plain(column.name)
        for column in reversed(table.columns)
        if column.label not in keys
        and not (_NOT_A_MEASURE.search(column.name) or is_private(table, column))
    }


def _interest(table: Table) -> tuple[int, int]:
    return len(_columns_by_kind(table)), len(table.foreign_keys)


def _plain(text: str) -> str:
    return escape_markdown(shorten(one_line(text), 100))
