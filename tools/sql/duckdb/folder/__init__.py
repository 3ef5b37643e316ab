"""A folder of data files as a database."""
