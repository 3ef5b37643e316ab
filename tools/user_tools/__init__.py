"""Loads the operator's own tools, and limits how long they may run."""
