"""Cuts the text and tables of any format into passages."""
