"""Data files and earlier results as tables, queried with DuckDB.

The modules in this folder run in DocMind's own process and never import DuckDB. Those in
`loading` and `querying` run in child processes, whose entry point is `child.py`.
"""
