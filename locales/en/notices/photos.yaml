# Sizes and masks
empty_image: The image is empty ({size[0]} x {size[1]}). Use an image with at least one pixel.
too_large: The image has {megapixels:.0f} megapixels ({size[0]} x {size[1]}); the limit is {limit}. Scale it down or crop it.
too_narrow: The image is {size[0]} x {size[1]}, narrower than the limit of {limit}:1. Crop it, or edit it in parts.
pair_too_small: One image of the pair is under {limit} pixels on a side. Use a larger one.
pair_of_two_shapes: The source is {source[0]} x {source[1]} and the target is {target[0]} x {target[1]}, so they do not match. Crop or rotate both in the same way.
mask_stretched: The mask is {mask[0]} x {mask[1]} and the image is {image[0]} x {image[1]}, so the mask was stretched to fit. Check that the edit is in the right place.
mask_of_another_shape: The mask {file} is {mask[0]} x {mask[1]} and the image is {image[0]} x {image[1]}, which is another shape. Paint the mask on the image without cropping or rotating it.
empty_mask_file: The mask {file} is empty. Paint the region white on a black background, or erase it to transparency.
blackened: The image is black where the mask is painted, so the model cannot see what was there. Some versions of the mask editor do this. Load the photo with Step1X Load Photo, which takes these pixels from the original.

# Why a photo cannot be read
cannot_read: Cannot read {file}. {reason}
system_error: "{error}. Check the path."
damaged: It is damaged ({cause}). Save or copy it again.
bad_header: its header is unreadable
unsupported_format: It is not an image in a supported format (JPEG, PNG, WebP, TIFF, HEIC, AVIF, GIF, BMP or a camera's RAW). Convert it to PNG or TIFF.
file_too_large: It has {size:.1f} GB, and the limit is {limit} GB. Flatten its layers.
over_pixel_limit: It has over {limit} megapixels, which is the limit. Scale it down or crop it.
no_room: "Editing {megapixels:.0f} megapixels takes about {needed:.1f} GB of RAM, and only {room:.1f} GB can be freed. Close other programs, or crop or shrink the photo."
no_ram: There is not enough RAM for it. Close other programs, or scale it down.
several_pictures: It is an animation or has several pages. Save the frame or page to edit as its own file.
old_pillow: This version of Pillow cannot read {format}. Update Pillow, or convert the image to PNG.
damaged_profile: Its colour profile is damaged ({error}). Convert the image to sRGB.
unsupported_colour_space: Its colour space (CICP {primaries}/{curve}) is not supported. Export it as sRGB or Display P3.
hdr_curve: It is an HDR image ({curve}), which the model cannot edit. Export it as a JPEG with a gain map, or as SDR.
video_levels: It has video levels, where black is 16. Export it with the full range.
raw_unreadable: It is a RAW file that is damaged, or of a kind that LibRaw cannot develop. Copy it again, update rawpy, or export it from your RAW converter as a 16-bit TIFF.
raw_blank: It is a RAW file that is damaged, or that LibRaw develops as a blank. Copy it again, update rawpy, or export it from your RAW converter as a 16-bit TIFF.
unsupported_tiff: It is a TIFF with {colours} colours, which is not supported. Save it as an ordinary 8-bit or 16-bit RGB image.
deep_lab: 16-bit Lab
unknown_colours: unknown
unknown_white: It has {numbers} pixels from {low:g} to {high:g}, so its white is unknown. Save it as an ordinary 8-bit or 16-bit RGB image.
floats: "{bits}-bit floating-point"
integers: "{bits}-bit integer"

# What a missing package is needed for
reading_format: It is a {format} file, and reading that
reading_deep_avif: It is a {bits}-bit AVIF, and reading that
developing_raw: It is a camera's RAW file, and developing that
writing: Writing {file}

# How a photo was read
converted: It was converted from {space} to sRGB.
converted_from_grey: It was converted from grey to sRGB.
kept_in_8_bits: It is kept in 8 bits.
guessed_white: Its {numbers} pixels were read with {white} as white, and are kept in 16 bits.
developed: It was developed from RAW in 16-bit sRGB, with the camera's white balance.
developed_without_balance: It was developed from RAW in 16-bit sRGB, with LibRaw's default white balance.
main_image_used: It has {count} images, and the main one is used.
unreadable_gain_map: Its HDR gain map cannot be read, so the result is not HDR. Export it as an HDR JPEG to keep that.
profile_ignored: Its colour profile is damaged, so it is read as sRGB, and the result will have no profile.
read_as_source: It has no colour profile, and was read in the source's profile. If it looks wrong, add --edit-profile srgb.
read_as_srgb: It has no colour profile, and was read as sRGB. If it looks wrong, add --edit-profile source.

# Saving
unknown_suffix: Cannot write {file}. End its name with one of {suffixes}.
unfit_format: "Cannot write {file}: {reason}. Use .png."
saved_as_png: "{file} was saved as PNG, because {reason}."
jpeg_is_opaque: the image has transparency, and JPEG has none
too_long_for: the image is too long for {format}
not_hdr: The result is not HDR, because {format} cannot hold the photo's gain map. Save it as JPEG to keep that.
saved_in_8_bits: Saved in 8 bits, because {format} cannot hold 16. Use PNG or TIFF to keep them.
texts_left_out: Left out the text fields ({names:.100}), which {format} cannot hold. Use PNG to keep everything.
iptc_left_out: Left out the IPTC data, which {format} cannot hold. Use PNG to keep everything.
workflow_too_large: Left out the workflow, which JPEG cannot hold. Use PNG to keep everything.
block_too_large: Left out the {block} data (over 64 KB), which JPEG cannot hold. Use PNG to keep everything.
xmp_too_large: Left out the XMP field {field} (over 64 KB in all), which JPEG cannot hold. Use PNG to keep everything.
saved: Saved {file} in the {folder} folder.
foreign_layer: The layer does not belong to this image and photo. Connect both from the same node.
bad_subfolder: subfolder is {subfolder!r:.60}. Give a short name inside the output folder, such as edits.

# Folders and lists
no_images: "{folder} has no images. Subfolders are not searched, so name the folder with the images."
no_images_under: "{folder} has no images, and neither have its subfolders. Check the path."
too_many_images: "{folder} has over {limit:,} images, which is the limit. Split it."
ignored_file: Ignored 1 file that is not an image ({name}).
ignored_files: Ignored {count} files that are not images ({names}).
no_instruction_file: No instruction was given, and there is no {stem}.txt beside the image. Provide either.
all_own_instructions: Every image has its own instruction in a .txt file, so the shared instruction was not used.
some_own_instructions: A .txt file gives the instruction for {count} of {total} images ({names}). The shared instruction serves the rest.
no_input_folder: There is no folder {folder!r} in ComfyUI's input folder. Put it there, and press R.
link_leads_out: "{file} is a link that leads out of ComfyUI's input folder. Copy the file there."
skipped: Skipped {file}.
none_usable: No image in {folder} can be used.
folder_too_large: The folder is over this node's limit of {images} images or {megapixels} megapixels. Split the folder, or use the `step1x edit` command, which loads a few at a time.
unpaired_lines: There are {lines} instructions for {images} images. Write one line for each image, up to {limit}.
too_many_lines: The results would be over the limit of {limit} megapixels in all. Use fewer lines.

# Loaders and the mask editor
no_input_file: There is no file {file!r} in ComfyUI's input folder. Upload it, or choose another.
name_leads_out: "{file!r} leads out of ComfyUI's folders. Upload the file, or copy it to the input folder."
only_a_preview: This is only the small preview of a TIFF result. Open that file from the output folder.
no_original: The photo that this mask was painted on was not found, so the mask editor's copy is used. It has 8 bits and no metadata. To keep those, choose the photo on this node, and paint the mask again.
unused_mask: You painted a mask, but it is not connected, so it has no effect. Connect the loader's mask output.
editor_turned: The mask editor has put {file} on its side or upside down. Load it with Step1X Load Photo instead, and save the result with Step1X Save Photo.
maybe_spoiled: What Load Image gave may be wrong.
spoiled: "Load Image has spoiled {file}: {faults}. Load it with Step1X Load Photo instead, and save the result with Step1X Save Photo."
copy_is_a_part: it gave only a tile or a preview, with {copy[0]} x {copy[1]} pixels of {photo[0]} x {photo[1]}
copy_has_another_size: it gave {copy[0]} x {copy[1]} pixels of {photo[0]} x {photo[1]}
copy_is_turned: it is mirrored or turned
copy_ignores_profile: its colour profile was ignored, so its colours are off
both_faults: "{first}, and {second}"
