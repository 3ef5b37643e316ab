"""Infers each column's type from the text of its cells."""
