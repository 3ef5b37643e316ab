"""Enforces a profile's `tables` and `hidden_columns`."""
