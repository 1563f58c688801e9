"""Image processing and image files. It does not need ComfyUI."""
