"""Checks the model's answer against what it really found: numbers, citations and links."""
