"""Corrects a query's spelling. No repair changes its meaning."""
