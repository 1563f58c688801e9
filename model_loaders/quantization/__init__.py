"""Quantised weight formats, and choosing one for this machine."""
