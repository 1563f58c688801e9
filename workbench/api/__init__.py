"""The Python API: `from step1x_edit import Editor`. The commands are built on the same parts."""
