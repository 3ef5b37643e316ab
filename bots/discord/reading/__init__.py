"""Reads from Discord what bears on a question: its audience, thread, files and quoted material."""
