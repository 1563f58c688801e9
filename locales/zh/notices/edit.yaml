image_shape: 输入 {what} 的形状是 {shape}，但应为“批次 x 高 x 宽 x 通道”。请检查生成它的节点。
batch_too_large: 这一批有 {count} 张图像，上限是 {limit} 张。请改用更小的批次。
image_not_finite: 输入 {what} 含有 NaN 或无穷大的像素值。请检查生成它的节点。
results_too_large: '{count} 张 {each:.3g} 百万像素的结果超过了上限（{limit} 张，或总共 {megapixels:,} 百万像素）。请减少尝试次数，或改用更小的批次。'
not_single: 此节点只接受一张原图，却收到了 {count} 张的批次。请改用“Step1X 加载文件夹”或“Step1X 配对指令”，以列表形式连接图像。
results_for_sources: 有 {results} 张结果，而输入 {what} 有 {sources} 张。请给 {what} 只连接一张，或每张结果各一张。
edits_for_sources: 有 {edits} 张编辑结果，却有 {sources} 张原图。请只连接一张原图，或每张编辑结果各一张。
mask_unusable: 遮罩（形状 {shape}）的形状无法使用，或含有 NaN。请检查生成它的节点。
masks_for_images: 有 {masks} 个遮罩，却有 {images} 张图像。请只连接一个遮罩，或每张图像各一个。
mask_required: 遮罩是空的，因此没有编辑。请先涂抹或选择区域。要编辑整幅图，请关闭“必须有遮罩”。
nothing_to_fill: 图像没有可填充的透明部分。ComfyUI 的“加载图像”会去掉透明度；如果图像来自它，请改用“Step1X 加载照片”。
no_mask_to_set: 没有遮罩，遮罩设置不起作用。
a_mask_is_empty: 有一个遮罩是空的，因此那张图像会被整幅编辑。
mask_without_image: 连接了遮罩，却没有图像。请连接遮罩所属的图像。
needs_an_image: 没有连接图像，而 {release} 不能只凭文字生成图像。请连接图像，或改用 v1.1 或 v1.2。
canvas_too_small: '{width} x {height} 的图像太小了。每条边至少要有 {least} 像素。'
canvas_unused: 已连接图像，宽度和高度不起作用。请改用“尺寸”。
unknown_instruction: 小型测试模型没有学过“{instruction}”，若没有对应的 LoRA，结果会是任意的。它只是测试模型，不是 Step1X-Edit。它认识的指令有：{examples}。
nothing_to_fade_to: 没有可供淡回的原图，“强度”不起作用。
negative_at_cfg_1: cfg 为 1，负面提示词不起作用。要使用它，请提高 cfg。
tries_of_a_batch: 多次尝试只能用于一张图像，而这是 {count} 张的批次。请像“Step1X 加载文件夹”和“Step1X 配对指令”那样，以列表形式提供图像。
easycache: EasyCache 和速度预设会互相跳过对方的步骤。请只用其中一个。
no_regions: 别的节点修改了模型或为条件设了时间表，因此这个速度预设在本可只算局部的地方计算了整幅图像。
flux_vae: Flux VAE（Step1X-Edit 的 vae.safetensors，或 FLUX.1 的 ae.safetensors）
needs_mini_vae: mini 测试模型需要它自己的 VAE。请在“Step1X 加载 VAE”中选择 mini。
mini_vae_misused: mini VAE 只能用于测试模型。{release} 需要 {wanted}。
video_vae: 这是视频或 Qwen-Image 的 VAE，而 Step1X-Edit 需要 {wanted}。
other_vae: 这个 VAE 有 {channels} 个通道，而 Step1X-Edit 需要 {wanted}。
tiled_vae: 整幅图像需要 {needed:.1f} GB 显存，而可用的只有 {room:.1f} GB，因此 VAE 分块处理。
vae_nan: VAE 返回了 NaN。请用 --fp32-vae 启动 ComfyUI；如果仍不行，请重新下载 VAE。
foreign_latent: 潜空间的形状是 {shape}，说明它是为别的模型生成的。请使用“Step1X 连接器”的潜空间输出。
latent_too_large: 潜空间是 {count} 张 {width} x {height} 的批次。上限是 {limit} 张，每张面积不超过 {side} x {side}。请改用更小的尺寸或批次。
latent_nan: 潜空间含有 NaN，会解码成全黑的图像。请检查生成它的节点。
latents_for_sources: 潜空间有 {latents} 个，原图却有 {sources} 张。请原样使用“Step1X 连接器”输出的潜空间；只有单张原图的潜空间才可以重复。
wrong_model: 这个模型是 {found}，不是 Step1X-Edit。请加载 Step1X-Edit 的文件，或使用可以下载它的“Step1X 加载版本”。
encoded_for_another: 指令是为 {made_for} 编码的，而这个模型是 {loaded}。请把同一个模型连接到“Step1X 编码指令”、连接器和采样器。
foreign_conditioning: Step1X-Edit 不能使用来自其他文本节点的条件，也不能与其他条件拼接。正面和负面条件都请取自“Step1X 连接器”。
several_references: 条件里有 {count} 张参考图像，而 Step1X-Edit 只用一张训练。请删除 Set Reference Latent 节点。
the_model: Step1X-Edit 模型
missing_tensors: '{what}缺少 {count} 个张量，例如 {example}。它不完整，或是别的模型，请重新下载。'
model_nan: 模型以 {dtype} 计算时返回了 NaN。
other_causes_of_nan: 如果 ComfyUI 是带着 SageAttention 或 --fast 启动的，请去掉它们再启动。其他原因还有：LoRA 太强或是为别的模型做的，以及文件损坏。
use_bf16: fp16 可能溢出：请把“精度”设为 bf16。
use_fp32: fp16 可能溢出：请把“精度”设为 fp32，并使用 int8 或 fp8 文件，让模型仍能装下。
blocks_patched: 别的节点修改了模型的层
controlnet: 应用了 ControlNet
hooks: 钩子会在运行中改变模型
mixed_batch: 别的节点改变了批次或其噪声水平
failed_proof: 更快的前向计算在这台电脑上未通过自检
report_proof: '请把这段文字报告给本节点包的作者：“{report}”。更新之后会重新检查；也可以删除 ComfyUI 的 user/__step1x_edit/pass_checks 文件夹中的 {file} 并重启。'
plain_pass: '{cause}，因此改用 Flux 的普通前向计算，而不是 Step1X-Edit 更快的那种。每一步的计算量最多多出 16%，用到的权重多出 44%；如果显存装不下模型，还会慢得多。'
encoder_width: 编码器的宽度是 {width}，而这个 {release} 模型需要 {needed}。请使用宽度为 3584 的 Qwen2.5-VL-7B。
encoder_width_of_test_model: 编码器的宽度是 {width}，而这个 {release} 模型需要 {needed}。请选择 {release} 作为编码器。
encoder_not_its_own: 无法确定这个编码器属于这个 {release} 模型。该模型是用它自己微调过的编码器训练的，换用别的可能无法很好地遵循指令。请在“Step1X 加载编码器”中选择模型自己的文件夹。
encoder_is_tuned: 这是 {tuned} 微调过的编码器，而 {release} 是用原版 Qwen2.5-VL-7B-Instruct 训练的。请在“Step1X 加载编码器”中选择原版。
skipped_in_folder: 已跳过文件夹中的第 {number} 张图像。{error}
stock_encoder_as_critic: 只有 v1.2 的文本编码器学过评审编辑结果，用这个编码器多做几轮帮助不大。请把“Step1X 加载评审模型”连接到评审模型输入。
round: 第 {number} 轮
no_round_preferred: 评审模型没有选中任何一轮，因此保留了第 {number} 轮。
old_files_not_found: 没有找到：{names}。改用以下文件。
old_lora_not_found: models/loras 中没有 {name!r}。请把它放到那里，或清空“LoRA 名称”。
old_model_not_found: ComfyUI 的模型文件夹中没有模型 {name!r}。请把它放入 models/diffusion_models，或把“模型名称”设为 {published} 以使用官方发布的模型。
negative_prompt: 负面提示词
