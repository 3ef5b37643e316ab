"""A messy company database, to measure what knowledge of its conventions adds."""
