"""Indexes what the thread found: its results, questions and tool outputs."""
