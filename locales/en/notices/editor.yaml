old_comfyui: Step1X-Edit needs ComfyUI {oldest} or newer. {folder} has {version}. Update it.
unnumbered_comfyui: Step1X-Edit needs ComfyUI {oldest} or newer. {folder} has an older one. Update it.
calls_declined: The calls to the judge {judge} were not allowed.
calls_not_agreed: This run needs at least {needed:,} calls to the judge {judge!r}, and nobody agreed to that many. Run it in ComfyUI's editor and agree there, or raise the judge's ask_after in judges.yaml.
skipped: "{declined} This node and those after it were skipped. Run again to be asked again."
