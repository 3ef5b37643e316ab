"""Checks an answer's numbers against what the thread found, with no model call.

`check.untraced` is the entry point. It works in three steps:

1. `figures`, `dates` and `mentions` read the answer: its numbers, and the rows that it names.
2. `facts` lists the values that each number may stand for, and `check` picks those that fit.
3. `claims` and `directions` compare the words around a number with its facts.

`correction` then writes the note for the model and the marks for the reader.
"""
