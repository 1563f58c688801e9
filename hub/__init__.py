"""What can be downloaded, and the downloading. Needs no ComfyUI."""
