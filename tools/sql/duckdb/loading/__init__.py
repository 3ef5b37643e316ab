"""Turns a data file or a result into typed Parquet files. It runs in a child process."""
