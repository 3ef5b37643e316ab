"""Traces each figure to a value that is in the evidence or follows from it."""
