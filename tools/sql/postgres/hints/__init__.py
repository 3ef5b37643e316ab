"""Tells the model how to mend a query that failed or is probably wrong."""
