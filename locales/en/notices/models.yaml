unfinished_download: The download of {path} is not finished. Run it again, and it resumes.
not_in_folder: The folder {folder} has no {component} in safetensors format. Download the whole folder again.
bad_index: "{file} is not a valid index of the shards in its folder. Download it again."
missing_shard: "1 of the {total} shards in {folder} is missing: {name}. Finish the download."
missing_shards: "{count} of the {total} shards in {folder} are missing: {names}. Finish the download."
unreadable: "Cannot read {file}: {reason}. Check that it is there and readable."
truncated_header: "{file} is truncated: it ends inside its header. Download it again."
damaged_header: "{file} is damaged: its header cannot be read. Download it again."
truncated: "{file} is truncated: it has {size:,} bytes and should have {expected:,}. Download it again."
too_large: "{file} is damaged: it has {size:,} bytes and should have {expected:,}. Download it again."
newer_format: "{file} was written by a newer version of this pack (format {version}). Update the pack."
lfs_pointer: "{file} is a Git LFS pointer, not the weights. Run `git lfs pull` in its folder, or download the file itself."
web_page: "{file} is a web page or an error message, not the weights. Download it again with the direct link."
gguf: "{file} is a GGUF file. Load it with the ComfyUI-GGUF pack's loaders."
pickle: "{file} is a pickle or zip file, which could run code and is not opened. Use the safetensors version."
empty: "{file} is empty or truncated. Download it again."
not_safetensors: "{file} is not a safetensors file. Download it again."
a_lora: a LoRA
a_step1x_model: a Step1X-Edit model
a_flux_model: a Flux model
a_stable_diffusion_model: a Stable Diffusion model
another_diffusion_model: another diffusion model
a_vae: a VAE
a_t5_encoder: a T5 encoder
a_clip_encoder: a CLIP encoder
a_language_model: a language model
another_kind: another kind of model
no_dit: "{name} has Step1X-Edit's connector but not its DiT. Download it again."
use_qwen: "Use Qwen2.5-VL-7B: qwen_2.5_vl_7b.safetensors, its transformers folder, or the model's own folder."
no_connector: "{name} is {kind}, not Step1X-Edit: it has no connector. Choose a Step1X-Edit file or folder, or use Step1X Load Release, which can download one."
quantised_diffusers: "{name} is quantised in the diffusers layout, which cannot be loaded: layers that must be merged have different scales. Load the unquantised folder, or run `step1x quantize` on that folder."
lacks_tensor: "{name} lacks the tensor {tensor}, so it is incomplete. Download it again."
not_qwen: "{name} is {kind}, not Qwen2.5-VL. {remedy}"
no_vision: "{name} has no vision weights, so it cannot read images. {remedy}"
encoder_lacks_tensor: "{name} lacks the tensor {tensor}, so it is incomplete. {remedy}"
not_listed: There is no {name!r} in models/{folder} or models/diffusers. Choose one from the list, or use Step1X Load Release, which can download it.
another_vae: another model's VAE
not_flux_vae: "{name} is {kind}, and Step1X-Edit needs {vae}."
vae_lacks_tensors: "{name} lacks {count} of the VAE's tensors, such as {tensor}. Use {vae}."
bad_vae_config: "{file} is not a valid VAE config. Download it again."
other_vae_scaling: "{folder} is another model's VAE (scaling factor {found}, not {expected}). Use {vae}."
model: model
encoder: encoder
not_step1x: "{name} is {kind}, not Step1X-Edit. Choose a Step1X-Edit file."
loaded: Loaded {name}.
