"""The results file. A line is added as each conversation ends, so a killed run can resume."""

import json
import os
from pathlib import Path

from config.errors import SetupError
from config.records import FORMAT, Frozen, Record

_START = b'{"format":'


class RecordedCall(Frozen):
    """One tool call, as the results file keeps it."""

    tool: str
    input: str
    output: str  # only the beginning
    failed: bool
    source: str | None = None


class TurnResult(Frozen):
    """One question's answer, verdict and cost."""

    question: str
    correct: bool | None  # None: not judged
    why: str
    sql: str | None  # of the last result that was shown
    gold: list[str]
    answer: str
    error: str | None
    calls: list[RecordedCall]
    model_calls: int
    tokens_in: int
    tokens_out: int
    seconds: float


class CaseResult(Record):
    """One line of the results file: a case's turns, or why it could not be judged."""

    key: str  # a hash of the case, the model, the database and the settings
    id: str
    db: str | None
    category: str | None
    knowledge: str = ""  # a hash of the instructions, glossary, notes and verified queries
    turns: tuple[TurnResult, ...] = ()
    broken: str | None = None  # what is wrong with the case itself
    unfinished: str | None = None  # the outage that kept it from being judged


class Journal:
    """Appends to the results file, and remembers the cases that the current run has finished."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.done: dict[str, CaseResult] = {}  # by key, since the last run ended
        self.earlier: dict[str, CaseResult] = {}  # by id: the latest verdicts of runs that ended
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.seek(0)
                stored = file.read()
        except OSError as error:
            raise self._unusable(f"cannot be written: {error.strerror or error}") from None
        self._lacks_newline = not stored.endswith(b"\n") and bool(stored)
        for line in stored.splitlines():
            self._read(line)

    def add(self, result: CaseResult) -> None:
        self._append(result.dump())
        self.done[result.key] = result

    def end_run(self) -> None:
        """Marks the run as finished. Its results stay in the file, but no later run reuses them."""
        self._append(json.dumps({"format": FORMAT, "end": True}))
        self._close_run()

    def _close_run(self) -> None:
        self.earlier |= {each.id: each for each in self.done.values() if each.turns}
        self.done.clear()

    def _read(self, line: bytes) -> None:
        if not (line.startswith(_START) or _START.startswith(line)):
            raise self._unusable("holds something other than results")
        try:
            fields = json.loads(line)
        except ValueError:  # cut short by a kill
            return
        try:
            if fields["format"] > FORMAT:
                raise self._unusable(f"has format {fields['format']}, from a newer DocMind")
            if fields.get("end"):
                self._close_run()
            else:
                self.done[fields["key"]] = CaseResult.model_validate(fields)
        except (KeyError, TypeError, ValueError):
            raise self._unusable("holds something other than results") from None

    def _append(self, line: str) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(b"\n" * self._lacks_newline + line.encode() + b"\n")
        except OSError as error:
            raise self._unusable(f"cannot be written: {error.strerror}") from None
        self._lacks_newline = False

    def _unusable(self, why: str) -> SetupError:
        return SetupError(f"{self.path} {why}. Name another file with --results.")
