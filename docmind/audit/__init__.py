"""The audit log: who asked what, and what was done about it."""
