"""What `help` and `tables` say."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from bots.rendering.escaping import escaped_line
from config.messages import Language, Message, translate
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table
from tools.sql.schema.values.sensitive_columns import is_private
from tools.sql.sources import Sources

_MOST_TABLES = 200
_NOT_A_MEASURE = re.compile(r"(^|[\W_])(id|no|number|code|year|key)$|编号$", re.IGNORECASE)

_HELP = Message(
    "Ask me about the company's data in plain words, and I answer with the real rows. Reply in "
    "the thread to follow up. Drop in a spreadsheet or a document to ask about that too.\n\n"
    "{examples}"
    "Commands, each as a whole message:\n"
    "- `tables`: what I can query\n"
    "- `report: TOPIC`: several questions at once, summed up\n"
    "- `schedule: 0 9 * * 1`: repeat the last answer, by a cron line\n"
    "- `schedules`: list, pause or remove them\n"
    "- `notes`: what I have been taught\n"
    "- `feedback: REASON`: tell the admins what was wrong with the last answer\n"
    "- `new`: start this conversation afresh\n"
    "- `forget`: erase my memory of this thread and its files\n"
    "- `console`, in a direct message: a link to the web page\n"
    "- `help`: this message"
)
_FOLLOW_UPS = Message(
    "After an answer, you can say:\n"
    "- Chart that, or send it as Excel\n"
    "- Why did it change?\n"
    "- Always leave out test accounts\n"
    "- Post this every Monday at 9\n"
    "- Alert me when it falls under 50\n\n"
)
_SUM = Message("What is the sum of {number} by {label} in {table}?")
_LATEST = Message("Show the latest five rows of {table}")
_COUNT = Message("How many rows are in {table}?")


def example_questions(schemas: Mapping[str, Schema], language: str, simple: bool) -> list[str]:
    """Markdown, the most interesting first. `simple` ones only count, for a small model."""
    every = (table for schema in schemas.values() for table in schema.tables)
    tables = sorted(every, key=_interest, reverse=True)
    return [question for table in tables[:3] for question in _examples(table, language, simple)]


def help_text(schemas: Mapping[str, Schema], language: Language, small_model: bool) -> str:
    """A small model is not offered the tools that the follow-ups need, so they are left out."""
    questions = example_questions(schemas, language, small_model)[:4]
    listed = "\n".join(f"- {question}" for question in questions)
    examples = translate(language, "For example:\n{questions}\n\n", questions=listed)
    follow_ups = "" if small_model else _FOLLOW_UPS(language)
    return _HELP(language, examples=(examples if listed else "") + follow_ups)


def tables_text(
    sources: Sources, schemas: Mapping[str, Schema], down: Collection[str], language: Language
) -> str:
    count = sum(len(schema.tables) for schema in schemas.values())
    parts = [translate(language, "Tables and views that I can query: {count:,}", count=count)]
    most = _MOST_TABLES if count <= _MOST_TABLES else _MOST_TABLES // len(schemas)
    for name, database in sources.databases.items():
        if len(schemas) + len(down) > 1:
            about = f": {escaped_line(database.description)}" if database.description else ""
            parts.append(f"`{name}` ({database.source.dialect.name}){about}")
        if name in down:
            parts.append(translate(language, "I cannot reach this source just now."))
        elif name in schemas:
            parts.append(_table_list(schemas[name].tables, most, language))
    return "\n\n".join(filter(None, parts))


def _table_list(tables: Sequence[Table], most: int, language: Language) -> str:
    lines = []
    for table in tables[:most]:
        comment = f": {escaped_line(table.comment)}" if table.comment else ""
        lines.append(f"- **{escaped_line(table.label)}**{comment}")
    if (more := len(tables) - most) > 0:
        lines += ["", translate(language, "…and {count:,} more.", count=more)]
    return "\n".join(lines)


def _examples(table: Table, language: str, simple: bool) -> Iterator[str]:
    name, kinds = escaped_line(table.label), _columns_by_kind(table)
    if simple:
        yield _COUNT(language, table=name)
        return
    number = kinds.get("number")
    if number and "text" in kinds:
        yield _SUM(language, number=number, label=kinds["text"], table=name)
    if number and "time" in kinds:
        yield translate(language, "Chart {number} in {table} by month", number=number, table=name)
    yield (_LATEST if "time" in kinds else _COUNT)(language, table=name)


def _columns_by_kind(table: Table) -> dict[str, str]:
    """The first column of each kind that is worth asking about."""
    keys = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
    return {
        column.kind: escaped_line(column.name)
        for column in reversed(table.columns)
        if column.label not in keys
        and not (_NOT_A_MEASURE.search(column.name) or is_private(table, column))
    }


def _interest(table: Table) -> tuple[int, int]:
    return len(_columns_by_kind(table)), len(table.foreign_keys)
