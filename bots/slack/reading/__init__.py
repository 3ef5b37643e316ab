"""Reads from Slack what bears on a question: its audience, thread, files and quoted material."""
