"""Talking to a model, through chat completions or OpenAI's Responses API."""
