"""Makes tables of the thread from the tables in pasted, forwarded and earlier messages."""

from collections.abc import Sequence

from bots.quoting import NOTE_AUTHOR, pipe_tables_in
from graph.question import Question, Remark
from tools.sql.thread.loader import TableLoader

_MOST_TABLES = 5  # of what came with a question, and again of its thread's earlier messages

# These are read by the model and not by people, so they are English only.
_LOADED = "[The rows above are also in the source thread, as {names}. Count and total them there.]"
_WITHHELD = "[The rows of a table are withheld from you.]"


async def with_pasted_tables(question: Question, loader: TableLoader) -> Question:
    """The question, with a note after each message that names the tables made from it."""
    earlier, quoted = await _noted(question.earlier, loader), await _noted(question.quoted, loader)
    return question.model_copy(update={"earlier": earlier, "quoted": quoted})


async def _noted(remarks: Sequence[Remark], loader: TableLoader) -> tuple[Remark, ...]:
    found = [list(pipe_tables_in(each.text)) for each in remarks]
    # The start of a table would pass for the whole, so one that was cut is not loaded.
    wanted = [table for tables in found for table in tables if table.whole][-_MOST_TABLES:]
    noted = []
    for remark, tables in zip(remarks, found, strict=True):
        loaded = [await loader.load_rows(table.rows) for table in tables if table in wanted]
        text = remark.text
        if not loader.rights.send_rows_to_model:
            for table in reversed(tables):
                text = text[: table.start] + _WITHHELD + text[table.end :]
        noted.append(Remark(author=remark.author, text=text))
        if names := ", ".join(table.name for table in loaded if table):
            noted.append(Remark(author=NOTE_AUTHOR, text=_LOADED.format(names=names)))
    return tuple(noted)
