"""Reads plain text, Markdown, HTML and CSV."""
