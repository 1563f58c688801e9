"""Trains the small network that enlarges outlines, on pictures that are generated here."""
