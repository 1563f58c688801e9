"""Judges, VIEScore, metrics and choosing among edits. Imports no ComfyUI."""
