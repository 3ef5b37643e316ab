"""Traces the numbers in an answer to what the thread really found."""
