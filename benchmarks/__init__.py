"""Benchmarks of editors and of judges: datasets, scoring, tables, reports and user studies. Imports no ComfyUI."""
