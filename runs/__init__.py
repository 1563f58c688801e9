"""Long jobs of many rows that survive being killed: the folder, the runner, and editors to run. Imports no ComfyUI."""
