"""The Slack platform. `spec.py` is its entry point."""
