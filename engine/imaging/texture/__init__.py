"""Gives what the model drew the photo's own texture and grain."""
