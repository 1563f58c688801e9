"""The Python API: `from step1x_edit import Editor`. The commands `edit`, `restore` and `score` are built on it."""
