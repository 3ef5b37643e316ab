"""Tells the model how to correct a query that failed or is probably wrong."""
