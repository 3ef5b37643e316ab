"""Chooses a chart for a result, and draws it."""
