"""Runs the workflows of the older Step1X-Edit packs."""
