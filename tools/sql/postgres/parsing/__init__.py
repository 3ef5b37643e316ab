"""Parses SQL with PostgreSQL's own parser, and finds what a query names."""
