"""Puts an explained change into words, a table and a chart."""
