"""Files on disk to ComfyUI objects."""
