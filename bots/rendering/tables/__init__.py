"""Shows a result as a table that fits, or as a file."""
