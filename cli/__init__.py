"""The `step1x` command. Imports no ComfyUI: it queues graphs on a server."""
