"""Lists and downloads the releases, judges and published prompts. It does not need ComfyUI."""
