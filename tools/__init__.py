"""The tools that the model can call: SQL, analysis, documents, web search, MCP and arithmetic."""
