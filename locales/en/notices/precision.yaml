quantised_tensors: The checkpoint has {dtype} tensors, so it is already quantised. Use the original.
damaged_notes: The file's quantisation notes cannot be read, so it is damaged. Download it again.
not_finite: "{tensor} holds NaN or infinite values, so the file is damaged. Download it again."
source_is_quantised: "{name} is already quantised. Load it as it is, or quantise the original."
no_such_format: There is no format {name!r}. Choose from {choices}.
wrong_suffix: Cannot write {file}. End its name with .safetensors.
output_is_source: "{file} is the source, which is never overwritten. Choose another name."
install_cuda_13: int8 would be faster on this GPU. Install a CUDA 13 build of PyTorch (cu130) to use it.
kernels_did_not_load: comfy-kitchen's GPU kernels did not load ({reason}). To use int8 at full speed, install ComfyUI's requirements.txt again.
pinned_memory: Without dynamic VRAM, ComfyUI locks offloaded weights in RAM. If the computer stalls, start ComfyUI with --disable-pinned-memory.
keeps_format: auto keeps a quantised file in its own format.
int8_file_is_faster: "An int8 file would be faster on this GPU: run `step1x quantize --format int8` on the original model."
keeps_encoder: auto keeps the encoder as it is in its file, because it runs only once for an edit.
on_a_cpu: auto does not quantise on a CPU.
chose_int8: auto chose int8 because this GPU has int8 kernels.
fits_unquantised: auto did not quantise, because int8 kernels are not available and the model fits.
chose_fp8: auto chose fp8 to save VRAM, because int8 kernels are not available.
no_format_available: auto did not quantise, because neither int8 kernels nor fp8 are available.
too_little_ram: auto would use {format}, but there is too little RAM to quantise the model while loading it, so edits will be slower. Run `step1x quantize --format {format}` on it once, and load that file.
quantise_once: To load faster and use less RAM, run `step1x quantize --format {format}` once and load that file.
stays_quantised: "{name} is already quantised to {stored}, so it stays {stored}. For {wanted}, load the original file, or run `step1x quantize --format {wanted}` on that."
slow_bf16: This GPU has no fast bf16, and attention in bf16 needs about 17 GB of VRAM at size 1024. Set precision to auto, or to fp32 if the result is NaN.
no_fp8_for_file: This device has no fp8 type, so {name} cannot be used in fp8. Use an int8 or bf16 file with precision auto, or a GGUF file through ComfyUI-GGUF.
runs_in: "{name} runs in {format}."
comfyui_chooses: "{name} is stored in {stored}, and ComfyUI chooses how it multiplies."
multiplied_in: "{name} is stored in {stored} and multiplied in {multiplied}."
int8_saves_no_time: int8 kernels are not available, so int8 saves memory here, but no time.
fp8_saves_no_time: Multiplying in fp8 needs input scales in the file, so fp8 saves memory here, but no time.
encoder_stored_in: The encoder {name} is stored in {stored}.
