"""Reading LoRA files from any trainer."""
