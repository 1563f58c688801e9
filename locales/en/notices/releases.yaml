unused_without_fp8: "{name} is not used, because this device has no fp8 type."
unused_without_vision: "{name} is not used, because it has no vision weights to read images with."
no_fp8: This device has no fp8 type. Set precision to int8 or auto.
finishing_full_size: The {part} is downloaded at its full size, because most of that had arrived already.
full_size_left_over: "{file} is left from a download of the full-size {part}. Delete it, or resume it with precision bf16."
no_longer_published: "{repository} no longer has its {part} in safetensors format. Update this node pack."
in_the_way: "{file} cannot be used, and is in the way of the download. Move it away and run again."
not_verified: "{name} is not verified against the hub's checksum, because its download was resumed after a restart. If it gives faulty images, delete it and download it again."
test_model: This is the small test model, not Step1X-Edit.
other_parts: "Encoder: {encoder} ({stored}). VAE: {vae}."
either: "{first} or {second}"
not_found: No {parts} for {release} was found in ComfyUI's model folders.
still_not_found: No {parts} for {release} was found in ComfyUI's model folders, even after the download.
files_changed: Update this node pack, because the published files have changed.
