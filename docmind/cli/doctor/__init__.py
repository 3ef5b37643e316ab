"""`docmind doctor`, with one file for each part that it checks."""
