"""Takes Slack's events, commands and button presses, and submits the questions."""
