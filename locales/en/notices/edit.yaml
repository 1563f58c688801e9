image_shape: The {what} has shape {shape}, but should be batch x height x width x channels. Check the node that made it.
batch_too_large: The batch has {count} images, and the limit is {limit}. Use smaller batches.
image_not_finite: The {what} has NaN or infinite pixel values. Check the node that made it.
results_too_large: '{count} results of {each:.3g} megapixels are over the limit, which is {limit} images or {megapixels:,} megapixels in all. Use fewer tries, or a smaller batch.'
not_single: This node takes a single source image, but got a batch of {count}. Connect the images as a list instead, from Step1X Load Folder or Step1X Pair Instructions.
results_for_sources: There are {results} results for {sources} {what}s. Connect a single {what}, or one for each result.
edits_for_sources: There are {edits} edits for {sources} sources. Connect a single source, or one for each edit.
mask_unusable: The mask (shape {shape}) has an unusable shape or contains NaN. Check the node that made it.
masks_for_images: There are {masks} masks for {images} images. Connect a single mask, or one for each image.
mask_required: The mask is empty, so nothing was edited. Paint or select the area first. To edit the whole image, turn off require_mask.
nothing_to_fill: The image has no transparent part to fill. If it comes from ComfyUI's Load Image, which removes transparency, use Step1X Load Photo instead.
no_mask_to_set: The mask settings have no effect, because there is no mask.
a_mask_is_empty: A mask is empty, so the whole of that image is edited.
mask_without_image: A mask is connected, but no image. Connect the image that the mask belongs to.
needs_an_image: No image is connected, and {release} cannot make an image from text alone. Connect an image, or use v1.1 or v1.2.
canvas_too_small: An image of {width} x {height} is too small. Make each side {least} or more.
canvas_unused: The width and height have no effect, because an image is connected. Use size instead.
unknown_instruction: 'The miniature was not trained on "{instruction}", so without a LoRA for it the result will be arbitrary. It is a test model, not Step1X-Edit. It knows: {examples}.'
nothing_to_fade_to: strength has no effect, because there is no original image to fade to.
negative_at_cfg_1: The negative prompt has no effect, because cfg is 1. Raise cfg to use it.
tries_of_a_batch: Several tries need a single image, and this is a batch of {count}. Give the images as a list, as Step1X Load Folder and Step1X Pair Instructions do.
easycache: EasyCache and a speed preset would each skip the other's steps. Use only one of them.
no_regions: Another node has patched the model or scheduled its conditioning, so this speed preset computed the whole image where it would have computed a part.
flux_vae: the Flux VAE (vae.safetensors from Step1X-Edit, or ae.safetensors from FLUX.1)
needs_mini_vae: The mini test model needs its own VAE. Choose mini in Step1X Load VAE.
mini_vae_misused: The mini VAE only works with the test model. {release} needs {wanted}.
video_vae: The VAE is a video or Qwen-Image VAE, and Step1X-Edit needs {wanted}.
other_vae: The VAE is one with {channels} channels, and Step1X-Edit needs {wanted}.
tiled_vae: The VAE works in tiles, because the whole image needs {needed:.1f} GB of VRAM and there is {room:.1f} GB.
vae_nan: The VAE returned NaN. Start ComfyUI with --fp32-vae; if that fails, download the VAE again.
foreign_latent: The latent has shape {shape}, so it was made for another model. Use the latent output of Step1X Connector.
latent_too_large: The latent is a batch of {count} at {width} x {height}. The limit is {limit} images, each with at most the area of {side} x {side}. Use a smaller size or batch.
latent_nan: The latent contains NaN, which would decode as a black image. Check the node that made it.
latents_for_sources: The number of latents is {latents}, and that of source images is {sources}. Use the latent from Step1X Connector as it is; only a single source can have its latent repeated.
wrong_model: The model is {found}, not Step1X-Edit. Load a Step1X-Edit file, or use Step1X Load Release, which can download one.
encoded_for_another: The instruction was encoded for {made_for}, and this model is {loaded}. Connect the same model to Step1X Encode Instruction, the connector and the sampler.
foreign_conditioning: Step1X-Edit cannot use conditioning from other text nodes, or joined to other conditioning. Take both positive and negative from Step1X Connector.
several_references: The conditioning has {count} reference images, and Step1X-Edit was trained on one. Remove the Set Reference Latent nodes.
the_model: Step1X-Edit model
missing_tensors: 'The {what} lacks {count} of its tensors, such as {example}. It is incomplete or another kind of model: download it again.'
model_nan: The model returned NaN while computing in {dtype}.
other_causes_of_nan: If ComfyUI was started with SageAttention or --fast, start it without them. Other causes are a LoRA that is too strong or made for another model, and a damaged file.
use_bf16: 'fp16 can overflow: set precision to bf16.'
use_fp32: 'fp16 can overflow: set precision to fp32, with an int8 or fp8 file so that the model still fits.'
blocks_patched: Another node has patched the model's blocks
controlnet: A ControlNet is applied
hooks: Hooks change the model during the run
mixed_batch: Another node has changed the batch or its noise levels
failed_proof: The faster pass has failed its check on this computer
report_proof: 'Please report this to the pack''s authors, with this text: "{report}". It is checked again after an update, or if you delete {file} in ComfyUI''s user/__step1x_edit/pass_checks folder and restart.'
plain_pass: '{cause}, so Flux''s plain forward pass runs instead of Step1X-Edit''s faster one. Each step does up to 16% more work and uses 44% more weights, which slows it much further if the model does not fit in VRAM.'
encoder_width: The encoder's width is {width}, and this {release} model needs {needed}. Use Qwen2.5-VL-7B, whose width is 3584.
encoder_width_of_test_model: The encoder's width is {width}, and this {release} model needs {needed}. Choose {release} as the encoder.
encoder_not_its_own: This encoder is not known to belong to this {release} model, which was trained with its own fine-tuned encoder and may follow instructions badly with another. Choose the model's own folder in Step1X Load Encoder.
encoder_is_tuned: This is {tuned}'s fine-tuned encoder, and {release} was trained with the stock Qwen2.5-VL-7B-Instruct. Choose that one in Step1X Load Encoder.
skipped_in_folder: Skipped image {number} of the folder. {error}
stock_encoder_as_critic: Only v1.2's text encoder was trained to review edits, so extra rounds will help little with this one. Connect Step1X Load Judge to the judge input.
round: Round {number}
no_round_preferred: The judge preferred no round, so round {number} was kept.
old_files_not_found: 'Not found: {names}. These are used instead.'
old_lora_not_found: There is no {name!r} in models/loras. Put it there, or empty lora_name.
old_model_not_found: There is no model {name!r} in ComfyUI's model folders. Put it in models/diffusion_models, or set model_name to {published} to use the published one.
negative_prompt: negative prompt
