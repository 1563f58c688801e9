unfinished_download: "{path} 还没有下载完。请再次运行下载，它会续传。"
not_in_folder: 文件夹 {folder} 里没有 safetensors 格式的 {component}。请重新下载整个文件夹。
bad_index: "{file} 不是其文件夹中各分片的有效索引。请重新下载。"
missing_shard: "{folder} 中的 {total} 个分片缺少 1 个：{name}。请完成下载。"
missing_shards: "{folder} 中的 {total} 个分片缺少 {count} 个：{names}。请完成下载。"
unreadable: 无法读取 {file}：{reason}。请检查文件是否存在且可读。
truncated_header: "{file} 不完整：连文件头都没有结束。请重新下载。"
damaged_header: "{file} 已损坏：无法读取文件头。请重新下载。"
truncated: "{file} 不完整：它有 {size:,} 字节，应为 {expected:,} 字节。请重新下载。"
too_large: "{file} 已损坏：它有 {size:,} 字节，应为 {expected:,} 字节。请重新下载。"
newer_format: "{file} 是由更新版本的节点包写入的（格式 {version}）。请更新节点包。"
lfs_pointer: "{file} 是 Git LFS 指针，不是权重。请在它的文件夹中运行 `git lfs pull`，或直接下载文件本身。"
web_page: "{file} 是网页或错误信息，不是权重。请用直接链接重新下载。"
gguf: "{file} 是 GGUF 文件。请用 ComfyUI-GGUF 节点包的加载器加载。"
pickle: "{file} 是 pickle 或 zip 文件，可能会执行代码，因此不予打开。请使用 safetensors 版本。"
empty: "{file} 是空的或不完整。请重新下载。"
not_safetensors: "{file} 不是 safetensors 文件。请重新下载。"
a_lora: 一个 LoRA
a_step1x_model: 一个 Step1X-Edit 模型
a_flux_model: 一个 Flux 模型
a_stable_diffusion_model: 一个 Stable Diffusion 模型
another_diffusion_model: 其他扩散模型
a_vae: 一个 VAE
a_t5_encoder: 一个 T5 编码器
a_clip_encoder: 一个 CLIP 编码器
a_language_model: 一个语言模型
another_kind: 其他类型的模型
no_dit: "{name} 有 Step1X-Edit 的连接器，但没有它的 DiT。请重新下载。"
use_qwen: 请使用 Qwen2.5-VL-7B：qwen_2.5_vl_7b.safetensors、它的 transformers 文件夹，或模型自己的文件夹。
no_connector: "{name} 是{kind}，不是 Step1X-Edit：它没有连接器。请选择 Step1X-Edit 的文件或文件夹，或使用“Step1X 加载版本”，它可以帮你下载。"
quantised_diffusers: "{name} 是按 diffusers 布局量化的，无法加载：需要合并的层有不同的缩放系数。请加载未量化的文件夹，或对该文件夹运行 `step1x quantize`。"
lacks_tensor: "{name} 缺少张量 {tensor}，因此不完整。请重新下载。"
not_qwen: "{name} 是{kind}，不是 Qwen2.5-VL。{remedy}"
no_vision: "{name} 没有视觉权重，因此无法读取图像。{remedy}"
encoder_lacks_tensor: "{name} 缺少张量 {tensor}，因此不完整。{remedy}"
not_listed: models/{folder} 和 models/diffusers 中都没有 {name!r}。请从列表中选择，或使用“Step1X 加载版本”，它可以帮你下载。
another_vae: 其他模型的 VAE
not_flux_vae: "{name} 是{kind}，而 Step1X-Edit 需要 {vae}。"
vae_lacks_tensors: "{name} 缺少 VAE 的 {count} 个张量，例如 {tensor}。请使用 {vae}。"
bad_vae_config: "{file} 不是有效的 VAE 配置。请重新下载。"
other_vae_scaling: "{folder} 是其他模型的 VAE（缩放系数为 {found}，而不是 {expected}）。请使用 {vae}。"
model: 模型
encoder: 编码器
not_step1x: "{name} 是{kind}，不是 Step1X-Edit。请选择 Step1X-Edit 的文件。"
loaded: 已加载 {name}。
