"""Checks what the words claim: labels, directions, extremes and periods."""
