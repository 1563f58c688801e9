"""Runs a user's own images at each speed, and shows the results side by side."""
