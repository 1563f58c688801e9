"""Find the files of a release on this computer, and download those that are missing. This does not import ComfyUI."""
