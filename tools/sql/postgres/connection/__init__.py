"""Connections to PostgreSQL, and read-only transactions on them."""
