"""Sums over the activity table: in total, by person, and over time."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from bots.rendering.charts.chart import Chart, Series, Unit
from config.messages import Language
from docmind.web.activity import NOT_TYPED, Table
from tools.display import ChartKind
from tools.presentation.formats import NumberFormat

_FAILED = ("unanswerable", "error", "refused")


class UsageTotals(NamedTuple):
    """The figures of a period."""

    questions: int  # a yes or no to an approval is not one
    people: int
    answered: float | None  # the share of those that were either answered or failed
    seconds: float  # the median time to an answer
    slow: float  # its 95th percentile
    tokens: int
    cost: float | None
    unpriced: int  # records that used tokens at an unknown price


def search(table: Table, words: str, names: Mapping[str, str], typed_only: bool = False) -> Table:
    """The records in which each word is part of the question or the asker, or is the id.

    With `typed_only`, a match cannot give away a text that the model wrote.
    """
    for word in words.split():
        people = [
            id
            for id in table["user"].unique()
            if word.casefold() in f"{id} {names.get(id, '')}".casefold()
        ]
        asked = table["question"].str.contains(word, case=False, regex=False)
        if typed_only:
            asked &= ~table.index.str.startswith(NOT_TYPED)
        table = table[asked | table["user"].isin(people) | (table.index == word)]
    return table


def totals(table: Table) -> UsageTotals:
    seconds = table.loc[table["outcome"] == "answered", "seconds"]
    tokens = table["tokens_in"] + table["tokens_out"]
    decided = len(seconds) + table["outcome"].isin(_FAILED).sum()
    unpriced = int((table["cost"].isna() & (tokens > 0)).sum())
    cost = float(table["cost"].sum())
    return UsageTotals(
        questions=int(table["decision"].isna().sum()),
        people=table["user"].nunique(),
        answered=len(seconds) / decided if decided else None,
        seconds=seconds.median() if len(seconds) else 0,
        slow=seconds.quantile(0.95) if len(seconds) else 0,
        tokens=int(tokens.sum()),
        cost=None if unpriced and not cost else cost,
        unpriced=unpriced,
    )


def by_person(table: Table) -> Table:
    """Those who ask most come first."""
    columns = {
        "questions": table["decision"].isna(),
        "failed": table["outcome"].isin(_FAILED),
        "down": table["down"] > 0,
        "tokens": table["tokens_in"] + table["tokens_out"],
        "cost": table["cost"],
    }
    sums = pd.DataFrame(columns).groupby(table["user"].array).sum(min_count=1)
    sums["last"] = table.groupby("user")["at"].max()
    return sums.sort_values("questions", ascending=False)


def short(count: int, language: str) -> str:
    return Unit(language=cast(Language, language)).short(count)


class Trend:
    """Charts by the hour, the day or the week, whichever suits the period, in local time."""

    def __init__(self, table: Table, since: datetime, now: datetime, language: str) -> None:
        self._table, self._language = table, cast(Language, language)
        hourly = now - since <= timedelta(days=2)
        if hourly:
            first = since.replace(minute=0, second=0, microsecond=0).timestamp()
            hours = np.arange(first, now.timestamp(), 3600)
            starts = [datetime.fromtimestamp(each, now.tzinfo) for each in hours]
        else:
            days = 1 if now - since <= timedelta(days=100) else 7
            day = since.replace(hour=0, minute=0, second=0, microsecond=0)
            day -= timedelta(day.weekday() % days)
            starts = [day + timedelta(each) for each in range(0, (now - day).days + 1, days)]
        self._places = tuple(each.timestamp() for each in starts or [since])
        form = "%m-%d %H:%M" if hourly else "%Y-%m-%d"
        self._labels = tuple(each.strftime(form) for each in starts or [since])
        self._periods = np.searchsorted(self._places[1:], table["at"], side="right")

    def outcomes(self, names: Mapping[str, str], other: str) -> Chart:
        is_question, outcome = self._table["decision"].isna(), self._table["outcome"]
        series = [self._sum(name, is_question & (outcome == each)) for each, name in names.items()]
        series.append(self._sum(other, is_question & ~outcome.isin(list(names))))
        return self._chart("stacked_bar", series)

    def cost(self, name: str) -> Chart:
        unit = Unit(NumberFormat("currency", None, "USD"), language=self._language)
        return self._chart("bar", [self._sum(name, self._table["cost"].fillna(0))], unit)

    def tokens(self, name: str) -> Chart:
        tokens = self._table["tokens_in"] + self._table["tokens_out"]
        return self._chart("bar", [self._sum(name, tokens)])

    def seconds(self, name: str) -> Chart:
        seconds = self._table["seconds"].where(self._table["outcome"] == "answered")
        medians = seconds.groupby(self._periods).median().dropna().to_dict()
        values = tuple(medians.get(period) for period in range(len(self._places)))
        return self._chart("line", [Series(name, values)], Unit(seconds=1, language=self._language))

    def _sum(self, name: str, values: Any) -> Series:
        sums = np.bincount(self._periods, values.to_numpy(float), len(self._places))
        return Series(name, tuple(sums.tolist()))

    def _chart(self, kind: ChartKind, series: list[Series], unit: Unit | None = None) -> Chart:
        unit = unit or Unit(language=self._language)
        return Chart(kind, "", "", "", self._labels, tuple(series), self._places, unit)
