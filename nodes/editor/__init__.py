"""What the pack does with ComfyUI's server and editor beside the nodes: routes, questions and example pictures."""
