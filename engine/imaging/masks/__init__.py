"""Reads users' masks, and chooses the crop around them."""
