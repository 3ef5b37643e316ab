"""The source `thread`: a chat thread's data files and earlier results, as tables."""
