other_release: The LoRA {name} was trained on {trained_on}, so it may work less well on {release}.
stock_knows_few: The stock LoRA node knows only {count} of the {total} layer names in {name}. Load it with Step1X Load LoRA instead of the stock node.
stock_ignores_alpha: The stock LoRA node ignores the alpha in the settings of {name}. Load it with Step1X Load LoRA instead of the stock node.
for_encoder: is for a text encoder
unknown_layer: is not a layer of this model
unusable_layer: is incomplete, or of a kind that ComfyUI cannot apply
other_size: has another size than the model's layer
not_a_lora: "{name} is {kind}, not a LoRA. Choose a LoRA that was trained on Step1X-Edit."
example: For example, {layer} {reason}.
seems_for: It seems to be for {model}.
nothing_fits: No layer of the LoRA {name} fits this model, so it would change nothing. {details} Use a LoRA that was trained on Step1X-Edit, or remove this one.
partly_applied: Only {count} of the {total} layers of the LoRA {name} were applied. {details}
unused_tensors: ComfyUI cannot apply {count} of the {total} tensors in the LoRA {name}, such as {tensor}. Their layers were applied without them, so its effect may not be as trained.
stable_diffusion: Stable Diffusion or SDXL
lumina: Lumina or Z-Image
xlabs: FLUX.1, from XLabs' trainer
flux_or_step1x: a Flux or Step1X-Edit model
a_text_encoder: a text encoder
no_peft_config: "{name} is a PEFT LoRA without its settings, so it may be too strong or too weak. Put it in a folder with its {config}, under the name {adapter}; or set its strength to lora_alpha / r."
unreadable_config: The settings of {name} in {config}, beside it, cannot be read. Download it again.
unreadable_metadata: The settings of {name} in its metadata cannot be read. Download it again.
no_tensors: "{name} has no tensors. Give a LoRA."
not_exportable: "{name} cannot be exported, because {layer} is not stored as this pack stores a block's layer. Give a LoRA from `step1x train`, Step1X Train LoRA or the publisher's trainer."
other_sizes_to_export: The layers in {name} have other sizes than this model's. Check that it is the right file.
none_chosen: No LoRA is chosen, so the model is used as it is.
not_found: There is no {name!r} in models/loras. Put it there, and press R.
stock_uses_old_file: "{name} has been replaced, but ComfyUI's own LoRA node still uses the old file. Load it with Step1X Load LoRA instead, or restart ComfyUI."
