"""Finds and ranks passages in the index."""
