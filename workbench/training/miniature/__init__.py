"""Trains the miniature, the small test model that is included in this pack."""
