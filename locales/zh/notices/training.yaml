bad_row: 有 1 行无法使用，因此训练没有开始。
bad_rows: 有 {count} 行无法使用，因此训练没有开始。
more_bad_rows: ……另有 {count} 行。
lines: "{first}\n{second}"
no_instruction: 它没有 {column}。请写一条，或运行 `step1x dataset caption`。
damaged_cache: "{file} 已损坏或被删除。请再次运行，以重新生成。"
few_checkpoints: 每个存档占 {gb:.2g} GB，因此通常的 {usual} 个存档只放得下 {count} 个。要多保留一些，请调高“存档空间（GB）”。
checkpoint_in_use: "{file} 正在使用中，因此没有删除。"
gguf: GGUF 模型不能训练。请用“Step1X 加载模型”加载 int8、fp8 或 bf16 文件。
nan: 第 {step} 步的梯度是 NaN。请降低学习率。
other_shapes: "{file} 是为其他模型或其他秩保存的。请换一个名称训练。"
gain: 在{examples}上，第 {step} 步的损失为 {loss:.4g}，比基础模型的 {base:.4g} {direction} {change:.1%}。
held_out: 这 {count} 个留出样本
one_held_out: 唯一的留出样本
lower: 低
higher: 高
no_better: 在留出样本上，LoRA 没有比基础模型做得更好。如果训练损失仍在下降，请训练更久；否则请检查图像对、增加图像对，或降低学习率。
overfitting: LoRA 已开始过拟合：它在留出样本上的损失在第 {best} 步最低，到第 {last} 步高了 {rise:.0%}。增加步数没有帮助，增加图像对可能有用。
file_not_updated: 有一个文件没有更新，但训练仍在继续。
saved_last: 保存的是最后一步（第 {step} 步）的 LoRA。
saved_best: 保存的是第 {step} 步的 LoRA，它在留出样本上表现最好。
best_is_gone: 第 {step} 步的 LoRA 更好，但它的存档已不存在。如需得到它，请换一个名称重新训练。
best_so_far: 目前最好的是第 {step} 步。
begun_without_held_out: 这次训练是由早期版本开始的，已经见过所有图像对，因此没有留出任何图像对。要了解 LoRA 在新图像上的表现，请换一个名称重新开始。
too_few_to_hold_out: 不同的原图太少，因此没有留出任何图像对。要了解 LoRA 在新图像上的表现，请增加原图或调高“留出比例”，并换一个名称。
already_further: 这次训练已经完成了 {steps} 步。请调高“步数”，或换一个名称。
use_another_name: 换一个名称训练
bad_name: 名称 {name!r} 不能用作文件名。请使用字母、数字、- 和 _。
no_dataset: ComfyUI 的 input 文件夹中没有数据集 {name!r}。请把它放进去，然后按 R。
name_taken: output/loras 中已有名为 {name} 的 LoRA。请换一个名称。
done: "{name} 已训练 {steps} 步。把该文件拖到 ComfyUI 上即可试用。"
done_after_resuming: "{name} 已训练 {steps} 步（从第 {start} 步继续）。把该文件拖到 ComfyUI 上即可试用。"
