"""Enforces a profile's `tables`, `hidden_columns` and role."""
