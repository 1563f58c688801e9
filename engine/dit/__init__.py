"""The diffusion transformer (DiT) and its connector, as a ComfyUI model."""
