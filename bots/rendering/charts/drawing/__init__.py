"""Draws a chart with matplotlib, in type large enough to read on a phone."""
