"""Refuses every query that could write or have a side effect."""
