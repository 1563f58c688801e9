"""The `step1x` command line. It does not import ComfyUI, but queues workflows on a ComfyUI server."""
