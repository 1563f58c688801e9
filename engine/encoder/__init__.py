"""Qwen2.5-VL, which reads the image and the instruction."""
