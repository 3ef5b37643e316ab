"""The file of cases: one conversation a line, each turn with the SQL of its right answers."""

import codecs
import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from config.errors import SetupError
from config.records import well_formed
from config.values import NonEmptyText

_MOST_PROBLEMS = 20
_EXAMPLE = '{"id": "a", "turns": [{"question": "How many?", "gold": ["SELECT count(*) FROM t"]}]}'


def _queries(gold: Any) -> Any:
    listed = [gold] if gold is None or isinstance(gold, str) else gold
    if not isinstance(listed, list):
        return gold
    return [sql for sql in listed if sql is not None and str(sql).strip()]


class _Entry(BaseModel):
    # A misspelt "ordered" must not silently change what is measured.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    note: Any = None  # for people; never read


class CaseTurn(_Entry):
    """One question, with the gold queries: those whose results count as right."""

    question: NonEmptyText
    instructions: str | None = None
    gold: Annotated[list[NonEmptyText], BeforeValidator(_queries)] = []
    source: NonEmptyText | None = None  # of the gold queries, if not the case's
    ordered: bool = False
    judged: bool = True  # if not, it is asked only to lead up to a later turn

    @property
    def text(self) -> str:
        return f"{self.question}\n\n{self.instructions or ''}".strip()


class Case(_Entry):
    """A conversation to evaluate, which is one line of the file."""

    id: NonEmptyText
    db: NonEmptyText | None = None
    source: NonEmptyText | None = None  # on which the gold queries run; the model is not told
    category: NonEmptyText | None = None
    date_dependent: bool = False
    turns: list[CaseTurn]


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    problems: list[str] = []
    lines: dict[str, int] = {}
    # Not splitlines(): a JSON string may hold U+2028 as it is.
    text = _text(path).replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.lstrip("\ufeff").rstrip("\x1a").strip()):
            continue
        try:
            case = Case.model_validate(well_formed(json.loads(line)))
        except json.JSONDecodeError as error:
            found = [f"not JSON ({error.msg}: column {error.colno})"]
        except RecursionError:
            found = ["nested too deeply"]
        except ValidationError as error:
            found = [_explained(each) for each in error.errors()]
        else:
            found = _gaps(case)
            if (first := lines.setdefault(case.id, number)) != number:
                found.append(f'the id "{case.id}" is already on line {first}')
            cases.append(case)
        problems += [f"  line {number}: {problem}" for problem in found]
    if problems or not cases:
        shown = problems[:_MOST_PROBLEMS] or ["  it holds no cases"]
        if len(problems) > _MOST_PROBLEMS:
            shown.append(f"  and {len(problems) - _MOST_PROBLEMS} more")
        advice = f"Write each conversation on one line, such as:\n  {_EXAMPLE}"
        raise SetupError("\n".join([f"{path} cannot be used:", *shown, advice]))
    return cases


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        encoding = json.detect_encoding(data)
    else:
        encoding = "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SetupError(
            f"{path} cannot be used: line {line} is not {encoding.upper()}. Save the file as UTF-8."
        ) from None


def _gaps(case: Case) -> list[str]:
    if not any(turn.judged for turn in case.turns):
        return ["it has no turn to judge"]
    return [
        f'turn {number}: "gold" is still empty; fill in the SQL of the right answer, '
        'or add "judged": false'
        for number, turn in enumerate(case.turns, 1)
        if turn.judged and not turn.gold
    ]


def _explained(error: ErrorDetails) -> str:
    path, where = list(error["loc"]), ""
    if len(path) > 1 and path[0] == "turns":
        where, path = f"turn {int(path[1]) + 1}: ", path[2:]
    if not path:
        return f"{where}should be a JSON object, in braces"
    causes = {
        "missing": "is missing",
        "extra_forbidden": 'is not a known key; remarks go in "note"',
        "string_too_short": "is empty",
    }
    return f'{where}"{path[0]}" {causes.get(error["type"], error["msg"].removeprefix("Input "))}'
