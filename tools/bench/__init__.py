"""The speed and memory benchmark. docs/performance.md explains each figure."""
