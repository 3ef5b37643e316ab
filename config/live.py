"""The keys of docmind.toml that apply without a restart."""

import logging
from collections.abc import Sequence

from config.file import ConfigFile
from config.load import read_config_file
from config.platforms import PlatformConfig
from config.reloading import Reloading
from config.settings import Settings

log = logging.getLogger(__name__)

# And each profile's `instructions`. None of them decides who may read what.
LIVE_KEYS = ("instructions", "glossary", "verified")


def live_file(
    settings: Settings, platforms: Sequence[PlatformConfig] = ()
) -> Reloading[ConfigFile]:
    """The running docmind.toml, with its knowledge as the file on disk has it now."""
    running, origin = settings.file, settings.file_origin
    if origin is None:
        return Reloading((), lambda: running, running)
    # The settings may differ from the file, as the demo's do, so changes are told from this copy.
    as_started = origin.content

    def parse() -> ConfigFile:
        edited = read_config_file(origin.path, platforms)
        unapplied = _with_knowledge(edited, as_started)
        if keys := [key for key, value in unapplied if value != getattr(as_started, key)]:
            log.warning("%s: the changes to %s need a restart", origin.path, ", ".join(keys))
        return _with_knowledge(running, edited)

    return Reloading([origin.path], parse, running, origin.stamp)


def _with_knowledge(file: ConfigFile, of: ConfigFile) -> ConfigFile:
    profiles = {
        name: each.model_copy(update={"instructions": of.profiles.get(name, each).instructions})
        for name, each in file.profiles.items()
    }
    return file.model_copy(
        update={"profiles": profiles, **{key: getattr(of, key) for key in LIVE_KEYS}}
    )
