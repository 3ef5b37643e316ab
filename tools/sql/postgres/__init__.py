"""The PostgreSQL engine. `source.py` is its one entry point."""
