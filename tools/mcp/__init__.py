"""Mounts the tools of other MCP servers."""
