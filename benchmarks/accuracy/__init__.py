"""Accuracy of the local model on public questions, against a plain agent."""
