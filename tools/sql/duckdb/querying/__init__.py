"""Checks and runs a query over Parquet files. It runs in a child process."""
