"""Reads a result's values for people, and checks how the model asked for it to be shown."""
