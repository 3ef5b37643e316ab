"""Translates the bot's own messages into the asker's language.

The English text is written where it is used, and is the key into the gettext catalogues under
`locales/`. CONTRIBUTING.md says how to update them.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

LOCALES = Path(__file__).with_name("locales")


def translate(language: str, english: str, /, **fields: object) -> str:
    """The text in that language, or else in English, with its str.format fields filled in."""
    return _catalogue(language).get(english, english).format(**fields)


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


@cache
def languages() -> tuple[str, ...]:
    """English, and each language that has a catalogue."""
    return ("en", *sorted(path.parts[-3] for path in LOCALES.glob("*/LC_MESSAGES/messages.po")))


@cache
def _catalogue(language: str) -> dict[str, str]:
    if language not in languages()[1:]:
        return {}
    from babel.messages.pofile import read_po

    # The source form is read, so that no compiled copy can fall behind it.
    with (LOCALES / language / "LC_MESSAGES" / "messages.po").open("rb") as file:
        entries = [each for each in read_po(file) if each.id and each.string and not each.fuzzy]
    return {str(each.id): str(each.string) for each in entries}
