"""Builds and stores the index of documents."""
