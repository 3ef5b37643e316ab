"""Trino as a source of data, and through it warehouses and lakes."""
