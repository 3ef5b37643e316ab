"""What the company has taught the bot: instructions, glossary, notes and verified queries."""
