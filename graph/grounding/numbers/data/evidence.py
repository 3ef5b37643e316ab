"""The evidence for an answer's numbers: the thread's results, questions and tool outputs."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import permutations

from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.text.dates import Calendar
from graph.grounding.numbers.text.figures import (
    figures,
    in_words,
    narrow,
    values,
    with_decimal_points,
)
from graph.grounding.numbers.text.periods import named_periods
from tools.results import QueryResult
from tools.text import HAN

# The sizes of types, as in varchar(100), and the parts of timestamps are not facts about the data.
_NOT_A_VALUE = re.compile(
    r"(?:char|character|varying|numeric|decimal|time|timestamp|interval|bit|vector)\([\d, ]+\)"
    r"|(?<=\d{4})-\d\d-\d\d|\d\d:\d\d(?::\d\d)?",
    re.IGNORECASE,
)
# An answer may repeat what a query filters or divides by, but not what it merely selects.
_CONDITION = re.compile(
    r"(?:[<>=]|[*/](?!\s*(?:100|1)(?:\.0*)?\b)|_date\s*[-+]"
    r"|\b(?:limit|offset|first|interval|like|ilike|ntile|percentile_\w+)\b)"
    r"[\s(]*(?:'[^']{0,80}'|-?[\d.]+)|\bbetween\s+\S+\s+and\s+\S+|\bin\s*\([^()a-z]{0,400}\)"
    r"|[\d.]{1,20}(?=\s+as\s+\w{0,30}(?:target|(?<![a-z])sla|goal|threshold))"
    r"|\b(?:then|else)\s+'[^']{0,80}'",
    re.IGNORECASE,
)
# How the SQL tool says that the model sees only part of a result.
_PART_NOTE = re.compile(
    r"(?:Showing the first (\d+)(?: and the last (\d+))? of|The query returned) "
    r"(?:more than ([\d,]+) rows?)?"
)
_QUESTION_CHARS = 600


def topics(text: str) -> set[str]:
    """The words that show what a text or a query is about."""
    words = {
        word.removesuffix("s") for word in re.findall(f"[a-z]{{4,}}|[{HAN}]{{2}}", text.lower())
    }
    return words - {"select", "from", "where", "group", "order", "with", "count", "total"}


class NumberEvidence:
    """What the model read in a thread.

    `results` come newest first, and the first `fresh` of them are from this turn. `texts` are
    whatever else the model read, but not its own answers. `calculations` are what the tools
    worked out, oldest first: the calculator's expressions with their outputs, and with no
    expression, what a tool said about its rows.
    """

    def __init__(
        self,
        results: Sequence[QueryResult],
        texts: Sequence[str],
        today: date,
        fresh: int = 0,
        calculations: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.tables = [IndexedResult(result, today) for result in results]
        for table, other in permutations(self.tables[:3], 2):
            table.join(other)
        self.fresh, self.today = fresh, today
        self.is_cut_off = any(each.cut_off for each in self.tables[:1])
        self._texts = [narrow(_PART_NOTE.sub("", text)) for text in texts]
        self.questions = "\n".join(t for t in self._texts if len(t) <= _QUESTION_CHARS)[:2000]
        self.periods_asked = named_periods(self.questions, today)
        dates = {at for each in self.periods_asked for at in range(each.start, each.end)}
        targets = [e for e in figures(self.questions) if not (e.named or e.start in dates)]
        if targets and self.tables:
            self.tables[0].add_target(targets[0].value)
        # Numbers that are true of only part of a result, such as how many rows were fetched.
        notes = (count for text in texts for note in _PART_NOTE.findall(text) for count in note)
        self.partial = {float(count.replace(",", "")) for count in notes if count}
        self.partial |= {table.size for table in self.tables if table.cut_off}
        self.partial |= {table.shown for table in self.tables if table.is_partly_seen}
        self.partial |= {value for table in self.tables for value in table.of_a_part}
        self.calculated: set[float] = set()
        self._operands = {e for expression, _ in calculations for e in values(narrow(expression))}
        for expression, output in calculations:
            operands, found = (
                [*values(narrow(expression))],
                [*values(_NOT_A_VALUE.sub(" ", _PART_NOTE.sub("", output)))],
            )
            if self._is_of_a_part(expression, operands):
                self.partial.update(found)
            elif found != operands:  # A number that was only typed in is not a finding.
                self.calculated.update(found)
        # The calculator's outputs, without those that only went into a later calculation.
        found = [e for expression, output in calculations if expression for e in values(output)]
        last = {e for e in found if all(abs(e - used) > e / 500 for used in self._operands)}
        self.outputs = last & self.calculated

    def _is_of_a_part(self, expression: str, operands: list[float]) -> bool:
        """Whether a calculation counts or adds up the rows of a result that is not all there."""
        whole = [table for table in self.tables if not table.is_partly_seen]
        read = {value for table in whole for each in table.columns for value in each.values}
        if any(
            each in self.partial - read and (each > 30 or len(operands) == 1) for each in operands
        ):
            return True
        return bool(re.search(r"\+|sum|mean|avg|median", expression)) and any(
            sum(each in cells for each in operands) > 2
            for table in self.tables
            if table.is_partly_seen
            for column in table.measures
            for cells in [set(map(abs, column.each(frozenset(table.seen)))) - read]
        )

    @cached_property
    def cell_text(self) -> str:
        return "\n".join(table.words for table in self.tables).lower()

    @cached_property
    def all_texts(self) -> str:
        """The start of what the model read apart from rows."""
        return ";\n".join(self._texts)[:20_000]

    @cached_property
    def calendar(self) -> Calendar:
        data = [table.words for table in self.tables]
        for table in self.tables:
            data.append(table.dates_text)
            data += re.findall(r"(?<=_)\d{4}\b", table.result.sql)
        asked = [*self._texts, *(table.result.sql for table in self.tables)]
        return Calendar("\n".join(data), "\n".join(asked), self.today)

    @cached_property
    def asked(self) -> set[float]:
        """The numbers in the questions, in the queries' conditions and in the columns' names."""
        texts = [text for text in self._texts if len(text) <= _QUESTION_CHARS]
        found = {value for text in texts for value in in_words(text)}
        texts += [with_decimal_points(text) for text in texts]
        for table in self.tables:
            texts += _CONDITION.findall(table.result.sql)
            texts += [re.sub(r"(?<=\D)(?=\d)", " ", each.name) for each in table.result.columns]
        return {*found, *values(_NOT_A_VALUE.sub(" ", " ; ".join(texts)))}

    @cached_property
    def numbers_in_texts(self) -> dict[str, set[float]]:
        """The numbers that an answer may repeat though they are no finding, by their place."""
        constants = (e.values[0] for table in self.tables for e in table.joined if e.is_constant)
        return {
            "a label": set(values(self.cell_text[:5000])),
            "a query": {each for table in self.tables for each in values(table.result.sql[:5000])},
            "a calculation": self._operands,
            "a constant column": {abs(each or 0) for each in constants},
        }

    @cached_property
    def stated(self) -> dict[float, set[str]]:
        """The numbers in the longer texts and in text cells, with the topics of their sentences."""
        found: dict[float, set[str]] = {}
        texts = [text for text in self._texts if len(text) > _QUESTION_CHARS]
        texts += [line for line in self.cell_text.splitlines() if len(line) > 40]
        for line in re.split(r"[\n。]|\. ", _NOT_A_VALUE.sub(" ", "\n".join(texts))):
            numbers = set(values(line))
            words = topics(line[:2000]) if numbers else set()
            for value in numbers:
                found.setdefault(value, set()).update(words)
        return found
