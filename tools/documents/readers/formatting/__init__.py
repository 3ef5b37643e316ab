"""Turns formatting that carries meaning into plain text, for every format."""
