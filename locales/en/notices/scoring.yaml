newer_assessor: "{file} was written by a newer version of this pack. Update the pack."
not_an_assessor: "{file} is not an assessor. Make one with `step1x agree --train`."
other_backbone: "{file} was trained on another {name} than the one installed here. Install the one that it was trained on."
too_few_sources: There are {sources} different sources, too few for {count} folds. Lower --folds.
too_few_edits: Training needs eight or more edits whose ratings differ. Add some, or raise --folds.
not_clip: "{source} is a {kind} model, not CLIP. Use {clip_model}."
not_dino: "{source} is a {kind} model, not DINO. Use {dino_model}."
no_rater_left: "No rater is left: each gave one rating only, or was screened out. Check the rater column."
source_too_small: The source is under {smallest} pixels on a side, too small to compare. Use a larger one.
bad_passes: "{passes} passes were asked for. Choose from 1 to {max_passes}."
too_many: "{images} images with {passes} passes are over the limit of {max_scorings:,} scorings at once. Use fewer passes, or split the batch."
no_such_rubric: There is no rubric {name!r}. Choose from {choices}.
or_builtin: "{error} Or choose the builtin rubric, which needs no download."
one_failed: The one try gave no usable edit.
all_failed: None of the {count} tries gave a usable edit.
stopped_in_round: Stopped in round {round}, and kept the best so far. {error}
round_unanswered: Round {round} has no usable answer to {call}. {failure}
unusable_answer: The judge gave no usable answer. {failure} Try another seed or another judge.
some_passes_failed: Some passes failed and were left out.
no_score: No score.
none_scored: The judge could not score any try, so the first one that changed the image was chosen.
all_zero: The judge gave every try a score of 0. Reword the instruction, or use a mask.
no_such_assessor: There is no {name!r} in models/{folder}. Choose one from the list.
no_such_metric_model: There is no {name!r} in models/{metrics_folder}. Put its folder there.
stretched: The edit is {edit[0]} x {edit[1]} and the {reference} is {other[0]} x {other[1]}, so the edit was stretched to compare their pixels. Check that they belong together, and that neither is cropped or rotated.
editscore_only_scores: EditScore only scores edits. It cannot rewrite an instruction or decide what to do next. Use v1.2's text encoder or an API judge here, and use EditScore with Step1X Best Of.
question: question
caption: caption
