"""Benchmarks of image editors and of judges, with their reports and user studies. Nothing here imports ComfyUI.

Each benchmark has a folder, whose `benchmark.py` is its entry point. `registry.py` lists them.
"""
