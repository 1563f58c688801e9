"""Long jobs of many rows, which can be resumed after they are killed. Nothing here imports ComfyUI."""
