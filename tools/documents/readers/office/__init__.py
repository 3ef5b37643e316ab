"""Reads Word, Excel and PowerPoint files."""
