"""Seeded answers about a query result, in English and Chinese, and their corrupted twins.

It shares no code with the check that it measures, and does its sums in Decimal.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from tools.sql.result_text import MAX_ROWS

CORRUPTIONS = ("swapped digits", "wrong magnitude", "5 to 20% off")
WIDE = str.maketrans("0123456789", "０１２３４５６７８９")


@dataclass(frozen=True)
class Number:
    kind: str
    value: Decimal  # as written, so 1.2 for "1.2 million"
    before: str = ""
    after: str = ""
    commas: bool = True
    wide: bool = False

    def __str__(self):
        digits = f"{self.value:,f}" if self.commas else f"{self.value:f}"
        return self.before + (digits.translate(WIDE) if self.wide else digits) + self.after

    def corrupted(self, how, rng):
        """None if this number cannot go wrong in that way, as 7 has no digits to swap."""
        text, places = f"{self.value:f}", -self.value.as_tuple().exponent
        if how == "swapped digits":
            spots = [m.start() for m in re.finditer(r"(?=(\d)(?!\1)\d)", text)]
            swaps = [text[:at] + text[at + 1] + text[at] + text[at + 2 :] for at in spots]
            options = [Decimal(each) for each in swaps if not re.match(r"-?0\d", each)]
        elif how == "wrong magnitude":
            options = [rounded(self.value * Decimal(by), places) for by in ("0.1", "10", "100")]
            options = [each for each in options if each]
        else:
            shifts = [Decimal(rng.uniform(0.05, 0.2)) * rng.choice((-1, 1)) for _ in range(8)]
            options = [rounded(self.value * (1 + shift), places) for shift in shifts]
        options = [each for each in options if each != self.value]
        return replace(self, value=rng.choice(options)) if options else None


def rounded(value, places):
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


class Writer:
    """Writes one answer: a list of strings and Numbers."""

    def __init__(self, result, language, rng):
        self.rng, self.zh, self.result = rng, language == "zh", result
        self.rows = result.rows[:MAX_ROWS]  # all that a model sees
        columns = list(enumerate(result.columns))
        full = [(at, each) for at, each in columns if all(row[at] for row in self.rows)]
        numeric = [(at, each.name) for at, each in full if each.kind == "number"]
        keys = [at for at, name in numeric if re.search("(?i)id$|year|年|^yr", name)]
        texts = [at for at, each in full if each.kind == "text"]
        self.times = [at for at, _ in full if re.match(r"\d{4}-\d\d-\d\d", self.rows[0][at])]
        self.label = next(iter(texts + self.times + keys), None)
        self.group = rng.choice(texts) if texts else None
        measures = [(at, name) for at, name in numeric if at not in keys]
        self.column, self.name = rng.choice(measures) if measures else (None, "")
        self.values = [Decimal(row[self.column]) for row in self.rows] if measures else []

    def answer(self):
        ways = [self.count]
        if self.values:
            ways += [self.cell] * 3
        if self.label is not None:
            ways.append(self.listing)
        if self.times:
            ways.append(self.day)
        if self.group is not None and len(self.result.rows) > 2:
            ways.append(self.per_label)
        if len(self.values) > 1 and min(self.values) > 0:
            if len(self.rows) == len(self.result.rows):
                ways += [self.total, self.mean, self.share, self.top_share, self.spread]
            ways += [self.difference, self.growth, self.ratio]
        chosen = dict.fromkeys(self.rng.choices(ways, k=self.rng.randint(1, 3)))
        return [part for way in chosen for part in (*way(), "" if self.zh else " ")]

    def say(self, english, chinese, **fields):
        template = self.rng.choice((chinese if self.zh else english).split("|"))
        pieces = re.split(r"\{(\w+)\}", template)
        fields["m"] = self.name.replace("_", " ")
        return [fields[piece] if at % 2 else piece for at, piece in enumerate(pieces)]

    def who(self, row):
        if self.label is None:
            return "其中一项" if self.zh else "one entry"
        cell = self.rows[row][self.label]
        if self.result.columns[self.label].kind == "number":
            return f"{self.result.columns[self.label].name} {cell}"
        return cell[:10] if self.label in self.times else cell

    def amount(self, value, kind):
        rng, size = self.rng, abs(value)
        if re.search("(?i)ratio|rate$|pct|percent", self.name) and size <= 1 and rng.random() < 0.5:
            return self.percent(value, kind)
        style = rng.random()
        scales = (("亿", 8), ("万", 4)) if self.zh else ((" billion", 9), ("M", 6), ("k", 3))
        for suffix, power in scales:
            if size >= 10**power and style < 0.3:
                return Number(kind, rounded(value.scaleb(-power), rng.choice((1, 2))), after=suffix)
        if size >= 100 and style < 0.45:
            near = rounded(rounded(value, rng.choice((1, 2)) - value.adjusted()), 0)
            hedges = ("约", "大约 ") if self.zh else ("about ", "roughly ", "~")
            return Number(kind, near, before=rng.choice(hedges))
        whole = value == value.to_integral_value()
        places = 0 if whole else rng.choice((1, 2, 2)) if size >= 1 else 3
        number = Number(kind, rounded(value, places), commas=rng.random() < 0.7)
        if re.search("(?i)amount|price|total$|bonus|revenue", self.name) and rng.random() < 0.5:
            return replace(number, value=rounded(value, 2), before="¥" if self.zh else "$")
        if rng.random() < 0.15:
            return replace(number, before="**", after="**")
        return replace(number, wide=self.zh and rng.random() < 0.1)

    def percent(self, ratio, kind):
        after = self.rng.choice(("%", "％") if self.zh else ("%", "%", " percent"))
        return Number(kind, rounded(ratio * 100, self.rng.choice((0, 1, 1, 2))), after=after)

    def value(self, row):
        return self.amount(self.values[row], "cell")

    def two(self):
        """Fields for two rows, the larger first, and their values."""
        rows = self.rng.sample(range(len(self.values)), 2)
        a, b = sorted(rows, key=self.values.__getitem__, reverse=True)
        fields = {"a": self.who(a), "b": self.who(b), "x": self.value(a), "y": self.value(b)}
        return fields, self.values[a], self.values[b]

    def count(self):
        return self.say(
            "The query returned {n} rows.|I found {n} matching records.|There are {n} in all.",
            "共有 {n} 条记录。|一共查到{n}个结果。|符合条件的有 {n} 项。",
            n=Number("row count", Decimal(len(self.result.rows))),
        )

    def cell(self):
        row = self.rng.randrange(len(self.values))
        return self.say(
            "For {a}, the {m} is {x}.|{a} comes in at {x}.|The {m} of {a}: {x}.",
            "{a}的{m}为{x}。|{a}：{m}是 {x}。|其中{a}达到{x}。",
            a=self.who(row),
            x=self.value(row),
        )

    def listing(self):
        size = min(len(self.rows), self.rng.randint(2, 5))
        parts = [f"前 {size} 项如下：\n" if self.zh else f"The first {size}:\n"]
        mark = self.rng.choice(("{}. ", "{}、" if self.zh else "{}) ", "- "))
        for row in range(size):
            value = [": ", self.value(row)] if self.values else []
            parts += [mark.format(row + 1), self.who(row), *value, "\n"]
        return parts

    def day(self):
        day = date.fromisoformat(self.rng.choice(self.rows)[self.rng.choice(self.times)][:10])
        forms = [str(day), f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%b %Y}"]
        chinese = [
            str(day),
            f"{day.year}年{day.month}月{day.day}日",
            f"{day.month} 月 {day.day} 日",
        ]
        when = self.rng.choice(chinese if self.zh else forms)
        return self.say("One is dated {d}.", "其中一条的日期是{d}。", d=when)

    def per_label(self):
        label = self.rng.choice(self.rows)[self.group]
        count = Counter(row[self.group] for row in self.result.rows)[label]
        return self.say(
            "{a} appears in {n} of them.|{n} of the rows are {a}.",
            "其中{a}有 {n} 条。|属于{a}的有{n}个。",
            a=label,
            n=Number("rows per label", Decimal(count)),
        )

    def total(self):
        return self.say(
            "The total is {x}.|Together they come to {x}.|That makes {x}.",
            "合计{x}。|{m}总共是 {x}。|加起来有{x}。",
            x=self.amount(sum(self.values), "total"),
        )

    def mean(self):
        return self.say(
            "The average is {x}.|That is {x} each.|The mean {m} is {x}.",
            "平均为{x}。|{m}的均值是 {x}。",
            x=self.amount(sum(self.values) / len(self.values), "mean"),
        )

    def share(self):
        row = self.rng.randrange(len(self.values))
        return self.say(
            "{a} accounts for {p} of the total.|{a} has {x}, or {p}.|{a}: {x} ({p}).",
            "{a}占总数的{p}。|{a}为{x}，占比 {p}。",
            a=self.who(row),
            x=self.value(row),
            p=self.percent(self.values[row] / sum(self.values), "share"),
        )

    def top_share(self):
        return self.say(
            "The top two make up {p}.|The 2 largest hold {p} between them.",
            "前两名合计占{p}。|前 2 名占 {p}。",
            p=self.percent(sum(sorted(self.values)[-2:]) / sum(self.values), "share"),
        )

    def spread(self):
        return self.say(
            "The gap between the highest and the lowest is {d}.",
            "最高与最低相差{d}。",
            d=self.amount(max(self.values) - min(self.values), "difference"),
        )

    def difference(self):
        fields, x, y = self.two()
        return self.say(
            "{a} has {x}, {d} more than {b}.|{b} trails {a} by {d}.|"
            "{a} ({x}) is {d} above {b} ({y}).",
            "{a}比{b}多{d}。|{a}为{x}，{b}为{y}，相差 {d}。",
            d=self.amount(x - y, "difference"),
            **fields,
        )

    def growth(self):
        fields, x, y = self.two()
        return self.say(
            "From {y} to {x} is a rise of {p}.|{a} is {p} higher than {b}.|{b} is {q} below {a}.",
            "从{y}到{x}，增长了{p}。|{a}比{b}高 {p}。|{b}比{a}低{q}。",
            p=self.percent((x - y) / y, "growth"),
            q=self.percent((x - y) / x, "growth"),
            **fields,
        )

    def ratio(self):
        fields, x, y = self.two()
        return self.say(
            "{a} has {r} times as much as {b}.|At {x}, {a} is {r}x {b}.",
            "{a}是{b}的{r}倍。|{a}（{x}）是{b}（{y}）的 {r} 倍。",
            r=Number("ratio", rounded(x / y, self.rng.choice((1, 2)))),
            **fields,
        )


def corrupt(parts, how, rng):
    """The answer with one number wrong: its text, that number and its span. None if none can be."""
    wrong = {at: p.corrupted(how, rng) for at, p in enumerate(parts) if isinstance(p, Number)}
    places = [at for at, number in wrong.items() if number]
    if not places:
        return None
    at = rng.choice(places)
    head, number = written(parts[:at]), wrong[at]
    text = f"{head}{number}{written(parts[at + 1 :])}"
    return text, number, range(len(head), len(head) + len(str(number)))


def written(parts):
    return "".join(map(str, parts))
