"""Builds the services, and runs them as `docmind serve`."""
