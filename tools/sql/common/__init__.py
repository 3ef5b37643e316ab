"""What MySQL and Trino share: a guard built on sqlglot, the access check, and their DataSource."""
