"""What a schedule is: when it fires, what it repeats, and the condition of an alert."""
