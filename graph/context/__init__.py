"""What the model is told: instructions, the schema, earlier turns and company knowledge."""
