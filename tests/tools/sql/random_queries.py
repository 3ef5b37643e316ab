"""What the differential tests of PostgreSQL and MySQL share: random queries, and their report.

Names are few and shared among tables, aliases, CTEs and columns, so that they shadow each other.
"""

import random
from abc import ABC, abstractmethod
from collections import Counter

JOINS = ["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"]


class QueryWriter(ABC):
    """Writes queries that are often valid. A scope is a list of (name, columns)."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    @abstractmethod
    def query(self, outer=(), ctes=(), depth=2, width=None):
        """The SQL and its columns' names."""

    @abstractmethod
    def select(self, outer, own, items, ctes, depth, width):
        """A SELECT from `items`, and its columns' names."""

    @abstractmethod
    def item(self, outer, earlier, ctes, depth):
        """One item of FROM, and the scope that it adds."""

    @abstractmethod
    def value(self, scope, ctes, depth):
        """An expression."""

    def odds(self, share):
        return self.random.random() < share

    def any_query(self):
        return self.query(depth=self.pick([1, 1, 2, 2, 3]))[0]

    def cte_body(self, name, recursive, outer, ctes, depth):
        body, names = self.query(outer, ctes, depth - 1, 1 if recursive else None)
        if recursive:
            step = self.value([*outer, (name, names)], ctes, 0)
            body = f"({body}) UNION SELECT {step} FROM {name}"
        return body, names

    def select_from_items(self, outer, ctes, depth, width):
        items, own = [], []
        for _ in range(self.pick([1, 1, 1, 2])):
            sql, sources = self.item(outer, own, ctes, depth)
            items.append(sql)
            own += sources
        return self.select(outer, own, ", ".join(items), ctes, depth, width)

    def star(self, scope, own):
        name, columns = self.pick(scope)
        every = [column for _, some in own for column in some]
        return self.pick([("*", every), (f"{name}.*", columns)])

    def test(self, scope, ctes, depth):
        one = self.value(scope, ctes, depth)
        if depth and self.odds(0.25):
            return f"{'NOT ' * self.odds(0.3)}EXISTS ({self.query(scope, ctes, depth - 1)[0]})"
        if depth and self.odds(0.25):
            return f"{one} IN ({self.query(scope, ctes, depth - 1, 1)[0]})"
        return self.pick([f"{one} = {self.value(scope, ctes, 0)}", f"{one} IS NOT NULL"])


def report(outcomes, *listed):
    """Prints the counts and the shortest of the `listed` outcomes. True if we allowed too much."""
    print(Counter({key: len(queries) for key, queries in outcomes.items()}))
    for key in (("allowed", "denied"), *listed, ("refused", "granted")):
        print(key, *sorted(outcomes[key], key=len)[:25], sep="\n  ")
    return bool(outcomes["allowed", "denied"])
