"""What a sample of a table's rows shows: its stored values, and facts such as its size."""
