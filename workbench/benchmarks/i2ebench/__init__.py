"""I2EBench."""
