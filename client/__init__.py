"""Start or reach a ComfyUI server, queue a graph and collect its results. Imports no ComfyUI."""
