"""Judges: the vision-language models that answer questions about images."""
