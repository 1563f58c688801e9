"""Builds training datasets, and trains LoRAs."""
