"""A result's figures as a few lines of Markdown, each with its change since the last run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bots.rendering.escaping import escape_markdown
from bots.rendering.text import one_line
from config.messages import Language, Message, translate
from graph.grounding.links import may_have_links
from tools.presentation.cells import is_quantity, readable_rows
from tools.presentation.columns import cells_of
from tools.presentation.formats import NumberFormat, formats_of
from tools.presentation.numbers import in_unit, number_text, places_for
from tools.presentation.values import number_of
from tools.results import Cell, QueryResult
from tools.text import code, shorten

_MOST_COLUMNS = 4  # of labels, and of figures, on one row's line
_MOST_IN_ONE_ROW = 10

_NO_VALUE = Message("no value")

Row = tuple[Cell, ...]


def plain(text: str, limit: int = 60) -> str:
    """Escaping does not keep a chat client from linking an address, so that is set as code."""
    line = shorten(one_line(text), limit)
    return code(line) if may_have_links(line) else escape_markdown(line)


@dataclass(frozen=True)
class Figures:
    """Rows are matched with those of `before` by their labels: the columns that are not amounts."""

    result: QueryResult
    before: QueryResult | None
    language: Language

    def lines(self, most: int, rows: Sequence[int] = ()) -> list[str]:
        """At most `most` rows, out of `rows` if it names any. A time series shows its latest."""
        total = len(self.result.rows)
        if not total:
            return [translate(self.language, "No rows.")]
        if total == 1 and not self.result.truncated:
            columns = range(len(self.result.columns))[:_MOST_IN_ONE_ROW]
            return [f"- {self._name(x)}: {self._cell(0, x)}" for x in columns]
        chosen = list(rows or range(total))
        shown = chosen[-most:] if self._ends_with_latest else chosen[:most]
        lines = [f"- {self._line(row)}" for row in shown]
        if len(self._amounts) == 1:
            lines.insert(0, f"{self._name(self._amounts[0])}:")
        if common := [f"{self._name(x)}: {self._cell(0, x)}" for x in self._common]:
            lines.insert(0, " · ".join(common[:_MOST_COLUMNS]))
        if self.result.truncated:
            rest = translate(self.language, "Only the first {count:,} rows were read.", count=total)
            lines += ["", rest]
        elif more := len(chosen) - len(shown):
            lines += ["", translate(self.language, "…and {count:,} more.", count=more)]
        return lines

    @property
    def compares(self) -> bool:
        """Whether any figure has one of the last run beside it."""
        return bool(self._amounts) and any(map(self._earlier, range(len(self.result.rows))))

    @cached_property
    def _amounts(self) -> list[int]:
        return [
            x
            for x, column in enumerate(self.result.columns)
            if column.type == "interval" or is_quantity(column, cells_of(self.result, x))
        ]

    @cached_property
    def _labels(self) -> list[int]:
        return [x for x in range(len(self.result.columns)) if x not in self._amounts]

    @cached_property
    def _common(self) -> list[int]:
        """The labels that every row has alike, such as a period, which are said once."""
        return [x for x in self._labels if len(set(cells_of(self.result, x))) == 1]

    @cached_property
    def _times(self) -> list[int]:
        return [x for x in self._labels if self.result.columns[x].kind == "time"]

    @cached_property
    def _ends_with_latest(self) -> bool:
        times = [cell or "" for x in self._times[:1] for cell in cells_of(self.result, x)]
        return bool(times) and times == sorted(times) and times[0] != times[-1]

    @cached_property
    def _texts(self) -> list[Row]:
        return readable_rows(self.result, self.language)

    def _name(self, x: int) -> str:
        return plain(self.result.display.heading(self.result.columns[x].name))

    def _line(self, row: int) -> str:
        own = [x for x in self._labels if x not in self._common]
        label = " · ".join(self._cell(row, x) for x in own[:_MOST_COLUMNS])
        named = len(self._amounts) > 1
        cells, earlier = self.result.rows[row], self._earlier(row)
        if named and earlier and _key(cells, self._amounts) == _key(earlier, self._amounts):
            label += f" ({translate(self.language, 'no change')})"
        figures = " · ".join(
            f"{self._name(x)} " * named + self._cell(row, x) for x in self._amounts[:_MOST_COLUMNS]
        )
        line = ": ".join(filter(None, [label, figures]))
        return translate(self.language, "{row} (new)", row=line) if self._is_new(row) else line

    def _is_new(self, row: int) -> bool:
        if not (self._pairings and self.before) or self.before.truncated or self._earlier(row):
            return False
        key = _key(self.result.rows[row], self._labels)
        return all(_key(each, self._labels) != key for each in self.before.rows)

    def _cell(self, row: int, x: int) -> str:
        text = self._texts[row][x]
        if text is None:
            return _NO_VALUE(self.language)
        if x not in self._amounts:
            return plain(text)
        change = self._change(row, x)
        return f"**{plain(text)}**" + f" ({change})" * bool(change)

    def _change(self, row: int, x: int) -> str:
        earlier, language = self._earlier(row), self.language
        new, old = number_of(self.result.rows[row][x]), number_of((earlier and earlier[x]) or None)
        if new is None or old is None:
            return ""
        if new == old:  # In a line of several figures, only those that moved are marked.
            is_alone = len(self.result.rows) == 1 or len(self._amounts) == 1
            return translate(language, "no change") if is_alone else ""
        sign, size = "+" if new > old else "-", abs(new - old)
        form = formats_of(self.result).get(x, NumberFormat())
        if form.style == "percent":
            points = number_text(in_unit(size, form), 1, NumberFormat(), language)
            return translate(language, "{change} points", change=sign + points)
        change = sign + number_text(size, places_for([old, new], form), form, language)
        # A percentage would mislead, also of a column such as a difference, which has both signs.
        if old <= 0 or any((cell or "").startswith("-") for cell in cells_of(self.result, x)):
            return change
        return f"{change}, {sign}{number_text(size / old, 1, NumberFormat('percent'), language)}"

    def _earlier(self, row: int) -> Row | None:
        """The last run's row with the same labels, or else the same but for its date."""
        cells = self.result.rows[row]
        for columns, pairs in self._pairings:
            if found := pairs.get(_key(cells, columns)):
                return found
        return None

    @cached_property
    def _pairings(self) -> list[tuple[list[int], dict[Row, Row]]]:
        """Rows are not paired by a label that several rows have, in this run or the last."""
        before, names = self.before, [column.name for column in self.result.columns]
        if before is None or [column.name for column in before.columns] != names:
            return []
        pairings = []
        for columns in (self._labels, [x for x in self._labels if x not in self._times]):
            now, then = (
                Counter(_key(row, columns) for row in r.rows) for r in (self.result, before)
            )
            keyed = ((_key(row, columns), row) for row in before.rows)
            pairings.append((columns, {k: row for k, row in keyed if now[k] == then[k] == 1}))
        return pairings


def _key(row: Row, columns: Sequence[int]) -> Row:
    return tuple(row[x] for x in columns)
