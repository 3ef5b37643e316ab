"""Stores a query's result, and tells the model what was found or why nothing was."""
