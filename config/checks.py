"""What `docmind doctor` reports about one part of the set-up."""

from config.records import Frozen


class Check(Frozen):
    """One line of `docmind doctor`."""

    name: str
    found: str
    fix: str | None = None  # None when all is well
    warning: bool = False  # the bot works without the fix
