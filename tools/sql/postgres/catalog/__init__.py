"""Reads tables, functions and sample values from PostgreSQL's catalogs."""
