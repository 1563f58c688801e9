"""The parts of a photographer's file: its pixels in 8 or 16 bits, its colour profile and its metadata."""
