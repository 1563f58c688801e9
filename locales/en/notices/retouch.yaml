too_many_edits: This photo has {limit} edits, which is the limit. Delete some, or save the picture and go on with that file.
too_many_tries: There are {limit} tries, which is the limit. Keep one, or discard some.
too_many_strokes: There are too many brush strokes to work out at once. Clear the area, and brush it with a larger brush.
edit_is_gone: That edit is no longer there. It was deleted or undone, perhaps in another tab.
outdated: '"{instruction}" was drawn over what this has changed, and still shows that as it was. Make that edit again.'
not_a_work: "{folder} has no {file}, so it is not the folder of a retouching. Check the path."
folder_in_use: "{folder} holds other files, or the work on another photo. Choose an empty folder."
newer_format: "{folder} was saved by a newer version of this pack. Update the pack to open it."
damaged: "The work in {folder} cannot be read ({cause}). Nothing was changed. Put the folder back from a backup, or move it away to start again."
photo_changed: "{file} was replaced while it was being retouched. Open the photo again."
needs_load_photo: Step1X Retouch needs the photo's own file. Open the photo in Step1X Load Photo, and connect that node's photo output.
needs_models: To make an edit, connect model, clip and vae from Step1X Load Release.
bad_panel: The brushed area in this workflow cannot be read. Press Clear area in the panel, and brush it again.
brushed_outside: The brushed area lies outside this photo. Press Clear area in the panel, and brush it again.
bad_request: The panel asked for something that the server does not understand ({cause}). Reload the page.
has_a_try: The picture includes the try that the panel shows, which you have not kept yet.
has_the_original: A layered file holds the original photo, with everything that you removed from it. Share a flat file if that must not be seen.
deep_ora: The layers have 16 bits, but Krita opens OpenRaster in 8-bit sRGB. To keep them there, save as PSD.
layers_lack_transparency: An edit changed the photo's transparency, which a layer cannot do. So the layers do not add up to the result there. Also save it as PNG or TIFF.
too_large_for_psd: A PSD file cannot be over 30,000 pixels wide or high, or over 2 GB. Save it as ora instead.
one_layer: The image has been through other nodes, so all that differs from the photo is one layer. For a layer of each edit, connect Step1X Retouch directly.
other_size: The image has another size than the photo, so the file has only that image, as one layer.
was_tried: This instruction, area and seed were tried before, so no new try was made. To make one anyway, press Edit in the panel.
mask_is_used: The area of this edit is the mask input, such as a mask that you painted in Step1X Load Photo.
mask_is_unused: The area that you brushed was used, and not the mask input.
paint_is_ignored: Step1X Retouch does not use the colours that you painted in the mask editor. To edit with them, use Step1X Edit Image.
