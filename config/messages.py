"""Translates the bot's own messages into the asker's language.

The English text is written where it is used, and is the key into the gettext catalogues under
`locales/`. CONTRIBUTING.md says how to update them.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, get_args

Language = Literal["en", "es", "ja", "zh"]  # each but English has a catalogue

LOCALES = Path(__file__).with_name("locales")


def translate(language: str, english: str, /, **fields: object) -> str:
    """The text in that language, or else in English, with its str.format fields filled in."""
    text = _catalogue(language).get(english)
    return english.format(**fields) if text is None else _Numbers(language).format(text, **fields)


@dataclass(frozen=True)
class Message:
    """A text whose language is not known yet. Call it with a language to get its words."""

    english: str
    fields: dict[str, object] = field(default_factory=dict, compare=False)

    def __call__(self, language: str, /, **fields: object) -> str:
        return translate(language, self.english, **self.fields, **fields)

    def with_fields(self, **fields: object) -> "Message":
        return replace(self, fields=self.fields | fields)

    def in_every_language(self) -> list[str]:
        return [self(language) for language in languages()]


def languages() -> tuple[Language, ...]:
    """English, and each language that has a catalogue."""
    return get_args(Language)


def language_for(locales: str) -> Language | None:
    """The first of the bot's languages in a list such as "pt-BR,es-419;q=0.9"."""
    codes = (each.strip().partition(";")[0].partition("-")[0] for each in locales.split(","))
    return next((known for code in codes for known in languages() if known == code.lower()), None)


@cache
def separators(language: str) -> tuple[str, str]:
    """The marks for thousands and for decimals."""
    if language == "en":
        return ",", "."
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return get_group_symbol(language), get_decimal_symbol(language)


def count_text(language: str, count: float) -> str:
    """A whole number with the language's separator of thousands."""
    return _Numbers(language).format("{:,.0f}", count)


class _Numbers(Formatter):
    """Writes a field such as {count:,} as the tables do, since 1,000 means one in Spanish."""

    def __init__(self, language: str) -> None:
        self._marks = str.maketrans(dict(zip(",.", separators(language), strict=True)))

    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        return text.translate(self._marks) if isinstance(value, int | float) else text


@cache
def _catalogue(language: str) -> dict[str, str]:
    if language not in languages()[1:]:
        return {}
    from babel.messages.pofile import read_po

    # The source form is read, so that no compiled copy can fall behind it.
    with (LOCALES / language / "LC_MESSAGES" / "messages.po").open("rb") as file:
        entries = [each for each in read_po(file) if each.id and each.string and not each.fuzzy]
    return {str(each.id): str(each.string) for each in entries}
