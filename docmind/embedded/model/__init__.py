"""The model that the demo downloads and runs when none is configured."""
