"""One module for each `step1x` command, and their helpers."""
