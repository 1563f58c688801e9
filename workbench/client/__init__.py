"""Starts or connects to a ComfyUI server, queues workflows and collects the results. It does not import ComfyUI."""
