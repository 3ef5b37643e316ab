"""Lays out answers and status lines, and posts them to Slack."""
