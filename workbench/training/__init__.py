"""Builds training datasets, trains LoRAs, and trains the miniature test model."""
