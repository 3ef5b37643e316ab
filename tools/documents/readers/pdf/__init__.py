"""Reads PDF files, and rebuilds their lines, columns and tables."""
