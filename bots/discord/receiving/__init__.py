"""Takes Discord's events, commands and button presses, and submits the questions."""
