"""The recipe that makes the miniature."""
