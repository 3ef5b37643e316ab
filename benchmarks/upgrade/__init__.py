"""Checks that what the first release stored and printed still works in this version."""
