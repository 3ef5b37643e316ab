"""Works out which rows and columns each part of an answer is about."""
