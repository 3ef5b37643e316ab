"""Analyses that code computes from query results, with no model call."""
