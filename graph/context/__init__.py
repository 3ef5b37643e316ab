"""What the model is told: instructions, the schema and earlier turns."""
