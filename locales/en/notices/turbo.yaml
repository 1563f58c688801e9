too_small_to_draft: Turbo needs a size of {least} or more, because its draft has half the size.
nothing_to_draft: Turbo needs a denoise above 0, because at 0 there is nothing to draft.
made_at_exact: '{reason} The edit was made at speed exact.'
no_drafts: '{reason} Raise it, or use Step1X Edit Image.'
small_text: the text may be too small to be spelt in a draft
idle_draft: the draft changed nothing
too_narrow: the image is too narrow to refine
small_change: what changed is too small to judge in a draft
at_exact: at speed exact
at_full_size: at full size
made_again: Turbo made the edit again {how}, because {doubt}, so it can differ from the draft.
mask_helps: A mask around the place helps turbo.
carried_over: Turbo carried the draft's change of colour or light over to your image, with nothing to redraw.
refined_whole: Turbo refined the whole draft.
refined_one_crop: Turbo refined the draft in one crop around what changed.
refined_crops: Turbo refined the draft in {count} crops around what changed.
work_of_one: That took {share:.0%} of the work of exact.
work_of_several: That took {share:.0%} of the work of {count} exact edits.
doubtful_draft: 'Draft {number}: Finishing it makes the edit again at full size, because {doubt}.'
pick_a_draft: Set pick to the number of the draft that you like, and click Run again.
no_such_draft: 'There is no draft {number}: the last is draft {count}. Lower pick, or raise tries.'
finished_draft: Finished draft {number}, which has seed {seed}.
no_latent: Turbo has no single latent. Choose another speed, or disconnect the latent output.
redrawn: "Drew the changed parts again at {gain:.1f} times the resolution or more. Crops: {count}."
nothing_to_redraw: Nothing was drawn again, because no changed part is small enough for a close-up to be sharper.
no_redraw_of_a_move: Nothing was drawn again, because in a close-up the model would move the object once more.
redraw_needs_models: redraw needs the model, the text encoder and an original image. Connect model and clip, or turn redraw off.
redraw_differs: "Parts that stay as they were first drawn, because their close-up showed something else: {count}."
