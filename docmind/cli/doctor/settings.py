"""The doctor's check that a required part has been set up at all."""

from config.checks import Check
from config.errors import SetupError
from config.load import Need, load_settings
from docmind.platforms import PLATFORMS


def unset_checks(name: str, need: Need, warning: bool = False) -> list[Check]:
    try:
        load_settings([need], platforms=PLATFORMS)
    except SetupError as error:
        fixes = [line.removeprefix("  - ") for line in str(error).splitlines()[1:-1]]
        return [Check(name=name, found="not set", fix=" ".join(fixes), warning=warning)]
    return []
