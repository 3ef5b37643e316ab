"""Reads each kind of data file into the staging table, in which every cell is text."""
