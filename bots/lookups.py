"""The name under which version 0.1 offered `bots.lookup_cache`, for its platforms."""

from bots.lookup_cache import LookupCache as Lookups

__all__ = ["Lookups"]
