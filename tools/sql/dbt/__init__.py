"""A dbt project, read from its manifests: what it says of the tables, and its metrics."""
