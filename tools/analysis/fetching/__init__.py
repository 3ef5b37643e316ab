"""Reads the model's arguments, and fetches the sums that explain a change."""
