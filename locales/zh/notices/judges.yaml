not_an_adapter: "{folder} 不是带有 safetensors 权重的 LoRA 适配器（{error}）。请重新下载。"
odd_adapter: "{folder} 不是普通的 LoRA（{found}）。请用 PEFT 把它合并进基础模型，再把合并结果用作评审模型。"
no_weights: 没有权重
adapter_misfit: "{adapter} 与此模型不匹配，问题出在 {name}。请使用训练它时所用的模型。"
not_cached: 无法把回答缓存到 {folder}：{reason}。
no_folder: 评审模型 {judge!r} 需要文件夹 {folder}，但它不存在。请检查路径。
takes_no_images: "{folder} 不是能接受图像的对话模型。请使用视觉语言模型的文件夹。"
nan: 评审模型返回了 NaN。如果 GPU 不支持 bf16，请用 --force-fp32 启动 ComfyUI。
no_config: "{source} 没有 config.json，因此不是 transformers 模型。请指定模型的文件夹。"
cannot_load: 无法加载 {source}（{reason}）。{remedy}
check_files: 请确认它是完整的、采用 safetensors 格式，并且 transformers {version} 支持它。
check_connection: 请检查网络连接、把 HF_ENDPOINT 设为镜像站，或下载它并指定其文件夹。
pickled: 它的权重在 {name} 中
missing_tensors: "{source} 缺少 {count} 个张量，例如 {example}。请重新下载。"
not_downloaded: 评审模型 {name} 还没有下载。请运行“Step1X 下载评审模型”节点，或运行 `step1x download --judge {name}`。
unknown: 没有评审模型 {name!r}。现有的评审模型：{judges}。请在 {file} 中添加接口，或把模型的文件夹放进 models/judges。
none: 无
no_base: 适配器 {adapter} 需要旁边有模型 {base!r}。请下载该模型，或在 judges.yaml 中设置 path 和 adapter。
base_not_named: "{file} 没有写明基础模型。请在 judges.yaml 中设置 path 和 adapter。"
