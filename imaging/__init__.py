"""Picture maths and picture files. Needs no ComfyUI."""
