other_release: LoRA {name} 是在 {trained_on} 上训练的，用在 {release} 上效果可能较差。
stock_knows_few: "{name} 中有 {total} 个层名，自带的 LoRA 节点只认识其中 {count} 个。请改用“Step1X 加载 LoRA”来加载，不要用 ComfyUI 自带的节点。"
stock_ignores_alpha: 自带的 LoRA 节点会忽略 {name} 的设置中的 alpha。请改用“Step1X 加载 LoRA”来加载，不要用 ComfyUI 自带的节点。
for_encoder: 属于文本编码器
unknown_layer: 不是此模型的层
unusable_layer: 不完整，或属于 ComfyUI 无法应用的类型
other_size: 与模型中对应层的大小不同
not_a_lora: "{name} 是{kind}，不是 LoRA。请选择在 Step1X-Edit 上训练的 LoRA。"
example: 例如，{layer} {reason}。
seems_for: 它针对的似乎是：{model}。
nothing_fits: LoRA {name} 没有任何一层适用于此模型，因此不会有任何效果。{details}请使用在 Step1X-Edit 上训练的 LoRA，或去掉这个 LoRA。
partly_applied: LoRA {name} 的 {total} 层中只应用了 {count} 层。{details}
unused_tensors: LoRA {name} 的 {total} 个张量中有 {count} 个 ComfyUI 无法应用，例如 {tensor}。它们所在的层已在缺少它们的情况下应用，因此效果可能与训练时不同。
stable_diffusion: Stable Diffusion 或 SDXL
lumina: Lumina 或 Z-Image
xlabs: FLUX.1（出自 XLabs 的训练器）
flux_or_step1x: Flux 或 Step1X-Edit 模型
a_text_encoder: 文本编码器
no_peft_config: "{name} 是缺少设置的 PEFT LoRA，效果可能过强或过弱。请把它命名为 {adapter}，与它的 {config} 放在同一个文件夹；或把“强度”设为 lora_alpha / r。"
unreadable_config: 无法读取 {name} 旁边的 {config} 中的设置。请重新下载。
unreadable_metadata: 无法读取 {name} 的元数据中的设置。请重新下载。
no_tensors: "{name} 没有任何张量。请提供一个 LoRA。"
not_exportable: 无法导出 {name}，因为 {layer} 的存储方式与本节点包存储模块各层的方式不同。请提供由 `step1x train`、“Step1X 训练 LoRA”或官方训练器生成的 LoRA。
other_sizes_to_export: "{name} 中各层的大小与此模型不同。请检查文件是否正确。"
none_chosen: 没有选择 LoRA，模型保持原样。
not_found: models/loras 中没有 {name!r}。请把它放进去，然后按 R。
stock_uses_old_file: "{name} 已被替换，但 ComfyUI 自带的 LoRA 节点仍在使用旧文件。请改用“Step1X 加载 LoRA”来加载，或重启 ComfyUI。"
