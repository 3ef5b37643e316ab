"""Stores each thread's graph state in Redis."""
