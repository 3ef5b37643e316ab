"""The chaos run's questions and answers, and the count of what reached the threads.

Every piece of an answer has a mark that names its thread, its question and its place, so the
count needs nothing but what the stand-ins hold.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass

from tests.support.model import call, query, question_of, say, use

_ASKED = re.compile(r"T(\d+)N(\d+)")
_MARK = re.compile(r"T(\d+)N(\d+)P(\d+)")
_FILLER = "The figures held steady through the quarter. " * 20


def question(thread, number):
    return f"Tell me about T{thread}N{number}"


def has_file(thread):
    """One thread in five starts with a CSV file, from which all its answers take their table."""
    return thread % 5 == 0


def table_file(thread, turns):
    rows = ("{1},T{0}N{1}P{2}".format(*marks(thread, number)[-1]) for number in range(turns))
    return {"marks.csv": "\n".join(["turn,mark", *rows]).encode()}


def paragraphs(thread, number):
    """One answer in eleven is too long for one message, on either platform."""
    return 15 if (thread + 3 * number) % 11 == 0 else 1


def marks(thread, number):
    """One for each paragraph, and the last for the table."""
    return [(thread, number, piece) for piece in range(paragraphs(thread, number) + 1)]


class Script:
    def __init__(self):
        self.forgetful = set()  # questions that came without the one before them

    def __call__(self, request):
        thread, number = map(int, _ASKED.findall(question_of(request))[-1])
        if number and question(thread, number - 1) not in json.dumps(request["messages"]):
            self.forgetful.add((thread, number))
        *prose, table = ("T{}N{}P{}".format(*mark) for mark in marks(thread, number))
        if request["messages"][-1]["role"] != "tool":
            if has_file(thread):
                sql = f"SELECT mark FROM marks WHERE turn = {number}"
                return use(call("query_sql_database", {"query": sql, "source": "thread"}))
            return query(f"SELECT '{table}' AS mark, max(region) AS region FROM sales_data")
        filler = _FILLER if len(prose) > 1 else "It went well."
        return say("\n\n".join(f"{mark} {filler}" for mark in prose))


@dataclass
class Tally:
    lost: int = 0  # no answer, or only part of one
    doubled: int = 0
    out_of_order: int = 0
    errors: int = 0  # answered, but with an error or a refusal

    def add(self, thread, asked, messages):
        """`messages` are the texts of the bot's messages in the thread, oldest first."""
        found = [[tuple(map(int, mark)) for mark in _MARK.findall(text)] for text in messages]
        counts = Counter(mark for each in found for mark in each)
        wanted = [marks(thread, number) for number in range(asked)]
        unanswered = sum(not any(counts[mark] for mark in each) for each in wanted)
        incomplete = sum(not all(counts[mark] for mark in each) for each in wanted)
        unmarked = found.count([])
        errors = min(unmarked, unanswered)
        self.errors += errors
        self.lost += incomplete - errors
        extra = {mark[:2] for mark, times in counts.items() if times > 1 or mark[0] != thread}
        self.doubled += len(extra) + unmarked - errors
        order = list(counts)
        self.out_of_order += len(
            {mark[:2] for at, mark in enumerate(order) if mark < max(order[: at + 1])}
        )
        return self
