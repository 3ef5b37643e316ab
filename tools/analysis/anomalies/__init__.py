"""Judges the latest point of a time series, for an alert on what is unusual."""
