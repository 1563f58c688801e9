"""The nodes that load and save users' photos, and what they need of ComfyUI's editor."""
