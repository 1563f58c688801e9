bad_row: 1 row cannot be used, so training has not started.
bad_rows: "{count} rows cannot be used, so training has not started."
more_bad_rows: ...and {count} more.
lines: "{first}\n{second}"
no_instruction: It has no {column}. Write one, or run `step1x dataset caption`.
damaged_cache: "{file} was damaged or deleted. Run again, to recreate it."
few_checkpoints: Only {count} of the usual {usual} checkpoints fit, because each takes {gb:.2g} GB. Raise checkpoints_gb to keep more.
checkpoint_in_use: "{file} is in use, so it was not removed."
gguf: A GGUF model cannot be trained. Use an int8, fp8 or bf16 file, with Step1X Load Model.
nan: The gradients of step {step} are NaN. Lower the learning rate.
other_shapes: "{file} was saved for another model or rank. Train under another name."
gain: On {examples}, the loss is {loss:.4g} at step {step}, which is {change:.1%} {direction} than the base model's {base:.4g}.
held_out: "{count} held-out examples"
one_held_out: the one held-out example
lower: lower
higher: higher
no_better: The LoRA has not done better than the base model on the held-out examples. Train for longer if the training loss is still falling. Otherwise check the pairs, add more, or lower the learning rate.
overfitting: "The LoRA has begun to overfit: its loss on the held-out examples was lowest at step {best}, and is {rise:.0%} higher at step {last}. More steps will not help, but more pairs may."
file_not_updated: One file was not updated, but training continues.
saved_last: The saved LoRA is that of the last step, {step}.
saved_best: The saved LoRA is that of step {step}, which did best on the held-out examples.
best_is_gone: The LoRA of step {step} was better, but its checkpoint is gone. To get it, train under a new name.
best_so_far: The best step so far is {step}.
begun_without_held_out: No pairs are held out, because this training was begun by an earlier version, and has seen every pair. Start under a new name to see how the LoRA does on images that are new to it.
too_few_to_hold_out: No pairs are held out, because there are too few different source images. Add more or raise hold_out, and use a new name, to see how the LoRA does on images that are new to it.
already_further: This training has already done {steps} steps. Raise steps, or use another name.
use_another_name: train under another name
bad_name: The name {name!r} cannot be a file's name. Use letters, digits, - and _.
no_dataset: There is no dataset {name!r} in ComfyUI's input folder. Put it there, and press R.
name_taken: There is already a LoRA called {name} in output/loras. Choose another name.
done: Trained {name} for {steps} steps. Drop that file on ComfyUI to try it.
done_after_resuming: Trained {name} for {steps} steps, resuming at step {start}. Drop that file on ComfyUI to try it.
