"""Train a LoRA on triplets, through the same conditioning and forward pass as an edit."""
