"""English word lists. Each matches whole words, and is applied to one name, result or sentence at a time."""
