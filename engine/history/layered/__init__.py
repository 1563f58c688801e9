"""Writes a history as a file with layers, for Photoshop, GIMP or Krita."""
