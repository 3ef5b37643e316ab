"""The tools that the model can call: SQL, documents, web search and the calculator."""
