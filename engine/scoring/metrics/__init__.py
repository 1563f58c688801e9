"""Metrics that need no judge."""
