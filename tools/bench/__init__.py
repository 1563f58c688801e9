"""The speed and memory benchmark. docs/measurements.md gives the figures and their methods."""
