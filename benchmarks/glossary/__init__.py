"""Whether the right one of 500 glossary terms reaches the prompt."""
