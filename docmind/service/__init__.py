"""What happens to a question outside the graph: intake, access, commands and files."""
