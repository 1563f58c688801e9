"""Make, filter and caption (source, instruction, target) triplets. Imports no ComfyUI."""
