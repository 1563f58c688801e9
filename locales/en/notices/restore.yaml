local: Kept a local edit over {share:.1%} of the image; the rest is the source.
masked: Kept the edit inside the mask.
no_local_change: Found no local change, so the result is the source.
new_transparency: Kept the edit's new transparency.
undid_drift: Undid a drift of up to {drift:.1f} px.
undid_cast: Undid a colour cast of {cast:.1f} levels.
undid_both: Undid a drift of up to {drift:.1f} px and a colour cast of {cast:.1f} levels.
whole_by_choice: Kept the whole edit, because restore is set to {mode}.
whole: "Kept the whole edit: {reason}."
too_small: the image is too small to compare
set_to_detail: restore is set to detail
mostly_redrawn: most of the image was redrawn
sharpened: it was sharpened
colours_changed: its colours changed by {levels:.0f} levels
changed_evenly: no part of it changed more than the rest
uneven_tone: its light or colour changed everywhere, in some places more than in others
one_tone_change: one change of tone explains all of it
try_local: Set restore to local to keep only local changes.
detail_inside: Where the edit only changed colour or light, the source's detail is kept.
detail_kept: The source's detail is kept in {share:.0%} of the image.
enlarged: It has the model's resolution and none of the source's detail, because {reason}.
asks_for_less_detail: the instruction asks for less detail
asks_for_a_style: the instruction asks for another style
asks_for_a_framing: the instruction asks for another framing
detail_would_undo: the detail would undo this edit
other_structure: too little of the structure is the same
placed: The edit has another framing, so it was placed over the {share:.0%} of the source that it shows.
cut_off: What it shows beyond the source's edges is left out.
stretched: The edit has another shape and its place in the source could not be found, so it was stretched. Crop the source to the same framing, and restore again.
another_shape: The source is {source[0]} x {source[1]} and the edit is {edit[0]} x {edit[1]}, which is another shape. Check that they belong together, and that neither is rotated.
unchanged: Nothing changed. Try another seed, a more concrete instruction, a higher cfg, or a mask.
blank: The result is blank. Check the files and the precision of the model and the VAE.
noise: The result is noise. Check the model, the steps and any LoRAs.
not_a_grade: "No LUT can be made, because this edit is not a pure colour grade: {why}. A LUT changes each colour in the same way everywhere, so use an edit of only colour or exposure."
lut_other_shape: it changes the image's shape
lut_changes_little: it visibly changes only {share:.0%} of the image
lut_wrong_in_places: the closest LUT is visibly wrong in {share:.1%} of the image
lut_far_off: the closest LUT is {error:.1f} levels off, where the edit changes {change:.1f}
texture: What the model drew has texture from similar parts of the source.
small_print: Some marks in the new part look like print that is too small for the model, so they stay soft. If they matter, paint a small mask to edit a close-up.
discarded: "Small changes that look like the editor's errors were left out: {count}. To keep one, paint a mask over it."
carried_on: A change meets an edge that the editor cropped, so it was continued to the source's edge. Check it there at 100%.
change_is_cut: A change ends where the editor cropped the image, and too much is missing to continue it. Edit that part again with a mask.
another_crop: The crop was made from other images, of {crop[0]} x {crop[1]}, and the source is {source[0]} x {source[1]}. Connect the same image to Step1X Prepare and to source.
crop_and_mask: Both crop and mask are connected. Connect the mask to Step1X Prepare only.
