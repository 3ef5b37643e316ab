"""Checks an answer's numbers against what the thread found, with no model call.

`check.untraced` is the entry point. Each claim, be it a figure or a word such as "rose", is judged
in the same way: list everything that it may mean, weigh each meaning by the words around it, and
doubt the claim if the weight is on meanings that the data contradict.

- `text` and `data` read the answer and the evidence.
- `linking` weighs the rows and columns that a claim may be about, with the fitted `weights`.
- `values` judges the figures, and `words` the labels, directions, extremes and periods.
- `doubts` decides which of their doubts are clear enough to report.
- `correction` then writes the note for the model and the marks for the reader.
"""
