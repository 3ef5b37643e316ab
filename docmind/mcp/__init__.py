"""Serves one profile over the Model Context Protocol."""
