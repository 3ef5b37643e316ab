"""Governed metrics: those of a dbt semantic layer, which MetricFlow compiles to SQL."""
