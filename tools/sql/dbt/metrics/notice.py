"""The line under an answer that names its governed metrics."""

from collections.abc import Iterable

from config.messages import Message, languages
from tools.text import code

_GOVERNED = Message("📐 Governed metric, as defined in dbt: {names}")


def governed_notice(names: Iterable[str], language: str) -> str:
    return _GOVERNED(language, names=", ".join(map(code, names)))


def merged_notices(notices: Iterable[str], language: str) -> list[str]:
    """Each notice once, and last a single line for the metrics of all the calls.

    A result may have been stored with its line while the thread was in another language.
    """
    if not (distinct := list(dict.fromkeys(notices))):
        return []
    starts = tuple(_GOVERNED(each, names="") for each in languages())
    lines = [each for each in distinct if each.startswith(starts)]
    names = dict.fromkeys(name for line in lines for name in line.split("`")[1::2])
    others = [each for each in distinct if each not in lines]
    return [*others, governed_notice(names, language)] if names else others
