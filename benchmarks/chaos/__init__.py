"""Checks that each question is answered once and in order while servers and workers fail."""
