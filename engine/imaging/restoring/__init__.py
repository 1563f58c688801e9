"""Puts an edit back into its source: finds what changed, and blends only that."""
