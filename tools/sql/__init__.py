"""Read-only SQL: the tools, the DataSource protocol, and a folder for each engine."""
