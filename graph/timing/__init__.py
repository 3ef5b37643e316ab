"""When a schedule fires, and the words that ask for one."""
