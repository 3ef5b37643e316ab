"""Scheduled runs: what they find, whether they post, and what the channel reads."""
