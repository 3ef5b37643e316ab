"""How people teach the bot: confirming notes, verifying queries, and saying what was wrong."""
