"""Reads numbers, dates and words in a text, without looking at any result."""
