"""The Discord platform. `spec.py` is its entry point."""
