"""A profile's `documents`: `*` and `?` stay within a folder, and `**` does not."""

import re

from config.records import well_formed

_WILD = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def glob_pattern(*globs: str) -> str:
    """For a whole file name, in Python and in the index's engine alike. It needs no quoting."""

    def translate(found: re.Match[str]) -> str:
        return _WILD.get(found[0]) or f"\\U{ord(found[0]):08x}"

    patterns = (
        re.sub(r"\*\*/|\*\*|.", translate, glob, flags=re.DOTALL)
        for glob in map(well_formed, globs)
    )
    return f"(?s)^(?:{'|'.join(patterns)})$"
