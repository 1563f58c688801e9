"""Load checkpoint files as ComfyUI's MODEL, CLIP and VAE objects."""
