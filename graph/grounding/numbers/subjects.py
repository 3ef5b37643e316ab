"""Works out which rows a figure or a word is said of, and which they are compared with."""

from typing import NamedTuple

from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.mentions import Mention
from graph.grounding.numbers.prose import Located, Span
from graph.grounding.numbers.reading import Reading
from graph.grounding.numbers.tables import IndexedResult


class Roles(NamedTuple):
    """The labels of one column around a figure.

    In "East is 5 above West's 31", the subject is East and the object is West. West is also
    attached to the figure 31.
    """

    attached: list[Mention]
    subjects: list[Mention]  # in its clause or, failing that, carried over from an earlier one
    objects: list[Mention]

    @property
    def owners(self) -> list[Mention]:
        return self.attached or self.subjects


def roles_at(reading: Reading, table: IndexedResult, part: Located) -> list[Roles]:
    """The roles for each column, or part of a date, that is mentioned near `part`."""
    every = reading.mentions(table, reading.with_antecedent(part))
    found = [
        _roles(reading, part, [each for each in every if each.dimension == dimension])
        for dimension in dict.fromkeys(each.dimension for each in every)
    ]
    # If no row has all the labels, one from an earlier clause was about something else.
    owned = [frozenset().union(*(each.rows for each in e.owners)) for e in found if e.owners]
    if owned and not frozenset.intersection(*owned):
        clause = reading.clause(part)
        return [e._replace(subjects=[*filter(clause.holds, e.subjects)]) for e in found]
    return found


def _roles(reading: Reading, part: Located, mentions: list[Mention]) -> Roles:
    clause, sentence = reading.clause(part), reading.sentence(part)
    lists = [[mentions[0]]]  # "East, West and North" play one role together.
    for each in mentions[1:]:
        if words.LIST_LINK.fullmatch(reading.between(lists[-1][-1], each)):
            lists[-1].append(each)
        else:
            lists.append([each])
    found = Roles([], [], [])
    carried: list[Mention] = []
    for listed in lists:
        is_before = listed[-1].start < part.start
        nearest = listed[-1] if is_before else listed[0]
        link = words.LABEL_THEN_FIGURE if is_before else words.FIGURE_THEN_LABEL
        is_object = _is_object(reading, listed[0])
        if clause.holds(nearest) and link.fullmatch(reading.between(nearest, part)):
            is_paired = is_object and words.PAIRED.match(reading.lower, part.end)
            found.attached.extend(() if is_paired else listed)
        if is_object:
            found.objects.extend(listed if any(map(clause.holds, listed)) else ())
        elif any(map(clause.holds, listed)):
            found.subjects.extend(listed)
        elif is_before:  # A pronoun may stand for any subject of the sentence before.
            is_new = (
                carried
                and sentence.holds(nearest)
                and not reading.clause(nearest).holds(carried[-1])
            )
            carried = listed if is_new else [*carried, *listed]
    if carried and not found.subjects:
        passed = Span(carried[-1].end, part.start).of(reading.lower)
        if not words.NEW_SUBJECT.search(passed):
            found.subjects.extend(carried)
    return found


def _is_object(reading: Reading, mention: Mention) -> bool:
    lead = reading.lower[reading.clause(mention).start : mention.start]
    return bool(words.AGAINST.search(lead) or words.AGAINST_AFTER.match(reading.lower, mention.end))
