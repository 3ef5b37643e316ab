"""Checks an answer's numbers against what the thread found, with no model call.

`check.untraced` is the entry point. It works in four steps:

1. `figures`, `dates`, `mentions` and `subjects` read the answer: its numbers, and whose they are.
2. `facts` lists the values that each number may stand for, with the odds that each is meant.
3. `tracing` weighs those that fit against those that only come near, and against those that the
   number's clause contradicts (`claims`).
4. `statements` checks the directions and extremes that have no number.

`correction` then writes the note for the model and the marks for the reader.
"""
