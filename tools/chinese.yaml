# Simplified Chinese for the nodes, keyed by the English text that each entry translates.
# `python3 tools/dev.py workflows` lists the entries that are missing or no longer used.
names:
  Step1X Retouch: Step1X 修图
  panel: 面板
  Step1X Load Model: Step1X 加载模型
  Step1X Load Encoder: Step1X 加载编码器
  Step1X Load VAE: Step1X 加载 VAE
  Step1X Load LoRA: Step1X 加载 LoRA
  Step1X Download: Step1X 下载
  Step1X Encode Instruction: Step1X 编码指令
  Step1X Connector: Step1X 连接器
  Step1X Sampler: Step1X 采样器
  Step1X Guidance: Step1X 引导
  Step1X Scheduler: Step1X 调度器
  Step1X Decode: Step1X 解码
  Step1X Prepare: Step1X 准备
  Step1X Restore: Step1X 还原
  Step1X Load Photo: Step1X 加载照片
  Step1X Load Mask: Step1X 加载遮罩
  Step1X Save Photo: Step1X 保存照片
  Step1X Before and After: Step1X 前后对比
  Step1X Load Folder: Step1X 加载文件夹
  Step1X Pair Instructions: Step1X 配对指令
  Step1X Load Judge: Step1X 加载评审模型
  Step1X Encoder As Judge: Step1X 用编码器评审
  Step1X Download Judge: Step1X 下载评审模型
  Step1X Score: Step1X 评分
  Step1X Ask: Step1X 提问
  Step1X Best Of: Step1X 择优
  Step1X Think: Step1X 思考
  Step1X Think and Reflect: Step1X 思考与反思
  Step1X Think and Choose: Step1X 思考与择优
  Step1X Measure: Step1X 测量
  Step1X Assess: Step1X 评估
  Step1X Train LoRA: Step1X 训练 LoRA
  MODEL: 模型
  CLIP: CLIP
  VAE: VAE
  LATENT: 潜空间
  SIGMAS: 噪声水平
  after: 编辑后
  alpha: alpha
  before: 编辑前
  cfg (0 = auto): cfg（0 = 自动）
  size (0 = auto): 尺寸（0 = 自动）
  steps (0 = auto): 步数（0 = 自动）
  require_mask: 必须有遮罩
  redraw: 特写重绘
  megapixels: 百万像素
  multiple: 倍数
  crop: 裁剪信息
  apostrophe_as_letter: 撇号视为字母
  assessor_name: 评估模型名称
  batch_size: 批大小
  best: 最佳
  candidates: 候选
  caption: 描述
  cast: 色偏
  cfg: cfg
  changed: 改动
  clip: clip
  clip_i: CLIP-I
  clip_model: CLIP 模型
  clip_t: CLIP-T
  dataset: 数据集
  denoise: 降噪
  dino: DINO
  dino_model: DINO 模型
  drift: 偏移
  edit: 编辑
  edited: 编辑结果
  encoder_name: 编码器名称
  folder: 文件夹
  height: 高度
  image: 图像
  images: 图像
  index: 序号
  instruction: 指令
  instructions: 指令
  judge: 评审模型
  judge_name: 评审模型名称
  l1: L1
  l2: L2
  language: 语言
  latent: 潜空间
  learning_rate: 学习率
  loss: 损失
  mask: 遮罩
  mask_context: 遮罩上下文
  mask_feather: 遮罩羽化
  mask_grow: 遮罩扩展
  model: 模型
  model_name: 模型名称
  name: 名称
  names: 名称
  negative: 负面
  overall: 总分
  passes: 评分次数
  positive: 正面
  pq: 感知质量
  preamble: 前导文本
  lora_name: LoRA 名称
  precision: 精度
  probability: 概率
  psnr: PSNR
  question: 问题
  rank: 秩
  ranked: 排序结果
  reasons: 理由
  region_accuracy: 区域准确度
  release: 版本
  report: 报告
  restore: 还原方式
  rounds: 轮次
  rubric: 评分标准
  sample_every: 出样间隔
  hold_out: 留出比例
  checkpoints_gb: 存档空间（GB）
  samples: 样例
  save_every: 保存间隔
  sc: 语义一致性
  score: 分数
  seed: 种子
  size: 尺寸
  strength: 强度
  source: 原图
  speed: 速度
  ssim: SSIM
  steps: 步数
  style: 风格分
  target: 目标图
  think: 思考
  trace: 过程记录
  tries: 尝试次数
  vae: vae
  vae_name: VAE 名称
  width: 宽度
  "yes": 是
  fill_transparent: 填充透明区域
  format: 格式
  layer: 图层
  original: 原始文件
  photo: 照片
  photos: 照片
  preview_only: 仅预览
  keep_location: 保留拍摄地点
  ai_label: AI 编辑标记
  quality: 质量
  subfolder: 子文件夹
  Step1X Load Release: Step1X 加载版本
  Step1X Edit Image: Step1X 编辑图像
  Step1X Load SAM3: Step1X 加载 SAM3
  Step1X Model Loader (older packs): Step1X 模型加载器（旧节点包）
  bundle: 模型组
  Step1X Generate (older packs): Step1X 生成（旧节点包）
  Step1X Edit (older packs): Step1X 编辑（旧节点包）
  Step1X Draft: Step1X 草稿
  Step1X Finish Draft: Step1X 完成草稿
  best_index: 最佳序号
  drafts: 草稿
  pick: 选择
  previews: 预览
  numbered: 带编号
texts:
  ? 'Scores an edited image with an assessor: a small model that you have trained on people''s ratings with `step1x agree --train`. It needs no judge.'
  : 用评估模型为编辑结果打分。评估模型是你用 `step1x agree --train` 根据人工评分训练出的小模型，不需要评审模型。
  ? The image after the edit. If you connect a batch, each image gets its own score.
  : 编辑后的图像。如果连接的是批次，每张图像都会单独打分。
  ? One score for each edited image, on the same scale as the ratings that the assessor was trained on.
  : 每张编辑结果的分数，分值范围与训练评估模型时所用的评分相同。
  ? The edited images as a batch, sorted from the highest score to the lowest.
  : 编辑结果的批次，按分数从高到低排列。
  ? The finished image, at the same size as the original. Connect it to Step1X Save Photo.
  : 最终图像，尺寸与原图相同。请连接到“Step1X 保存照片”。
  ? A mask of the area that was edited. Wherever it is black (0), the pixels are exactly those of the original.
  : 标出被编辑区域的遮罩。黑色（0）处的像素与原图完全一致。
  ? Turns the sampler's result into an image and blends the edited part back into your original, so the rest keeps its full resolution. Use it in place of VAE Decode.
  : 把采样结果解码为图像，并把被编辑的部分合回原图，其余部分保持原有分辨率。用它代替“VAE 解码”。
  ? Connect the output of Step1X Sampler, or of any other sampler.
  : 连接“Step1X 采样器”或其他任意采样器的输出。
  ? Connect the same VAE as for Step1X Connector.
  : 连接与“Step1X 连接器”相同的 VAE。
  ? Connect the edit output of Step1X Encode Instruction. It carries your original image and mask to this node.
  : 连接“Step1X 编码指令”的“编辑”输出，它会把原图和遮罩传给本节点。
  ? Cleans up an edit made by any model. It lines the result up with the original, removes unwanted colour shifts, and takes everything that was not edited from the original.
  : 修整任意模型的编辑结果：将结果与原图对齐，去除多余的色偏，未被编辑的部分全部取自原图。
  ? The original image, before the edit.
  : 编辑之前的原图。
  ? Downloads a version of Step1X-Edit (about 42 GB) into ComfyUI's model folders, once you agree. Files that you already have are skipped. If you cancel, the next run continues the download.
  : 经你同意后，把某个版本的 Step1X-Edit（约 42 GB）下载到 ComfyUI 的模型文件夹。已有的文件会跳过。取消后再次运行即可续传。
  ? The version to download. Its text encoder, VAE and built-in prompt texts are downloaded with it.
  : 要下载的版本。配套的文本编码器、VAE 和内置提示文本会一并下载。
  ? The name of the downloaded model. You can connect it to model_name on Step1X Load Model.
  : 已下载模型的名称。可连接到“Step1X 加载模型”的“模型名称”。
  ? The name of the downloaded text encoder. You can connect it to encoder_name on Step1X Load Encoder.
  : 已下载文本编码器的名称。可连接到“Step1X 加载编码器”的“编码器名称”。
  ? The name of the downloaded VAE. You can connect it to vae_name on Step1X Load VAE.
  : 已下载 VAE 的名称。可连接到“Step1X 加载 VAE”的“VAE 名称”。
  ? Downloads a judge (a model that looks at edits and scores them) into models/judges, once you agree. If you cancel, the next run continues the download.
  : 经你同意后，把评审模型（查看编辑结果并打分的模型）下载到 models/judges。取消后再次运行即可续传。
  ? The judge to download. EditScore 4B (about 9 GB) is recommended, and EditScore 7B is about 17 GB. SmolVLM (0.5 GB) is too small to score edits, but works with Step1X Ask.
  : 要下载的评审模型。推荐 EditScore 4B（约 9 GB），EditScore 7B 约 17 GB。SmolVLM（0.5 GB）太小，不能为编辑打分，但可用于“Step1X 提问”。
  ? The name of the downloaded judge. You can connect it to judge_name on Step1X Load Judge.
  : 已下载评审模型的名称。可连接到“Step1X 加载评审模型”的“评审模型名称”。
  ? Reads your image and your instruction, and prepares them for the model. If no image is connected, a new image is made from the text alone (v1.1 and v1.2 only).
  : 读取图像和指令，并处理成模型所需的形式。不连接图像时，仅根据文字生成新图像（仅限 v1.1 和 v1.2）。
  ? Connect Step1X Load Model. This node only checks which version the model is, because each version needs its prompt written differently.
  : 连接“Step1X 加载模型”。本节点只查看模型的版本，因为各版本的提示格式不同。
  ? Connect the Qwen2.5-VL text encoder, from Step1X Load Encoder or Load CLIP.
  : 连接 Qwen2.5-VL 文本编码器，来自“Step1X 加载编码器”或“加载 CLIP”。
  ? Describe anything that you do not want in the result. You can usually leave this empty, as the official code does. It has no effect when cfg is 1.
  : 描述不希望出现在结果中的内容。通常留空即可，官方代码也是如此。cfg 为 1 时不起作用。
  ? The image to edit, or a batch of images. Leave it unconnected to make a new image from text.
  : 要编辑的图像或图像批次。不连接则根据文字生成新图像。
  ? Connect a mask to edit only the painted area. The model then works on a close-up of that area, which keeps more detail in a large photo. Without a mask, any part of the image may change.
  : 连接遮罩后只编辑涂抹的区域。模型会放大处理该区域，因此大照片能保留更多细节。不连接遮罩时，图像的任何部分都可能改变。
  ? Enlarges the mask by this many pixels on every side. Raise it if a new object is cut off at the edge of the mask.
  : 将遮罩向四周扩大这么多像素。如果新物体在遮罩边缘被切掉，请调高此值。
  ? The width, in pixels, of the soft edge outside the mask where the edit fades into the original. 0 gives a hard edge. Nothing changes beyond this edge.
  : 遮罩外侧柔和过渡带的宽度（像素），编辑在此逐渐融入原图。0 为硬边。过渡带之外完全不变。
  ? Reads the apostrophe in a word such as "dog's" as part of the word. Turn it off only to reproduce the official code of v1.0 and v1.1, which takes it for an opening quote and reads the rest letter by letter.
  : 把 "dog's" 这类词中的撇号当作单词的一部分。只有要复现 v1.0 和 v1.1 的官方代码时才需关闭；官方代码把撇号当作左引号，并逐字母读取其后的内容。
  Stops the run if the mask is empty. When this is off, an empty mask lets any part of the image change.: 遮罩为空时停止运行。关闭时，遮罩为空则图像的任何部分都可能改变。
  The name of a LoRA's file in models/loras. Leave it empty to use none.: models/loras 中 LoRA 的文件名。留空则不使用。
  Shows your original and the result with a slider between them. Press 100% to check the edit pixel by pixel. Of many images, it shows the last 16.: 用滑块对比原图和结果。点击 100% 可逐像素检查。图像很多时，只显示最后 16 张。
  The original image, which is shown on the left.: 原图，显示在左侧。
  The result, which is shown on the right.: 结果，显示在右侧。
  ? The prepared image, mask and instruction. Connect it to both Step1X Connector and Step1X Decode.
  : 处理好的图像、遮罩和指令。请同时连接到“Step1X 连接器”和“Step1X 解码”。
  ? Your instruction, unchanged. Connect it to Step1X Score or Step1X Best Of, so that you only type it once.
  : 原样输出的指令。连接到“Step1X 评分”或“Step1X 择优”，就不必重复输入。
  ? Turns the encoded instruction and image into the positive, negative and latent inputs that a sampler needs. It works with Step1X Sampler and with ComfyUI's own samplers.
  : 把编码后的指令和图像转换为采样器所需的正面条件、负面条件和潜空间。适用于“Step1X 采样器”和 ComfyUI 自带的采样器。
  ? Connect the same Step1X-Edit model as for the sampler.
  : 连接与采样器相同的 Step1X-Edit 模型。
  ? Connect the edit output of Step1X Encode Instruction.
  : 连接“Step1X 编码指令”的“编辑”输出。
  ? Connect Step1X Load VAE. The VAE converts your image into a latent that the model can read.
  : 连接“Step1X 加载 VAE”。VAE 会把图像转换为模型能读取的潜空间。
  ? Your instruction together with the image. Connect it to the sampler's positive input.
  : 指令连同图像。请连接到采样器的“正面”输入。
  ? Your negative prompt together with the image. Connect it to the sampler's negative input.
  : 负面提示连同图像。请连接到采样器的“负面”输入。
  ? Your image as a latent, at the size that the model works at, with the mask if there is one. Connect it to the sampler's latent input.
  : 缩放到模型工作尺寸的图像潜空间，如有遮罩也包含在内。请连接到采样器的“潜空间”输入。
  ? 'Say what to change, in English or Chinese, such as: Remove the lamp post. Put any words that should appear in the image in "double quotes".'
  : 用中文或英文说明要改什么，例如：去掉路灯。需要出现在画面中的文字请加双引号。
  ? The instruction that the edit was made with. Type it, or connect the instruction output of Step1X Encode Instruction.
  : 进行这次编辑时所用的指令。可直接输入，或连接“Step1X 编码指令”的“指令”输出。
  ? The system prompt that the text encoder reads before your instruction. Leave it empty to use the official one, which the model was trained with. Anything that you type replaces it.
  : 文本编码器在读取指令之前先读到的系统提示。留空则使用官方文本，模型正是用它训练的。输入任何内容都会替换官方文本。
  ? Chooses the random noise that the edit starts from. The same seed and settings give the same result. Try another seed if you do not like the edit.
  : 决定编辑起始的随机噪声。种子和设置相同，结果就相同。对结果不满意时可换一个种子。
  ? The number of sampling steps. Fewer steps are faster, but the result is rougher. The official setting is 28, or up to 50 for v1.2.
  : 采样步数。步数越少越快，但结果越粗糙。官方设置为 28 步，v1.2 最多 50 步。
  ? Trades accuracy for speed. 'exact' computes every step, as the official code does. 'balanced' saves time by reusing some steps. 'fast' reuses more and mostly computes only the area that changes, so it may miss a very small or faint edit.
  : 在精确度和速度之间取舍。exact 与官方代码一样计算每一步。balanced 复用部分步骤以节省时间。fast 复用更多步骤，且主要只计算变化的区域，因此可能漏掉很小或很轻微的编辑。
  ? The model that looks at the images and answers. Connect Step1X Load Judge or Step1X Encoder As Judge.
  : 负责查看图像并作答的模型。请连接“Step1X 加载评审模型”或“Step1X 用编码器评审”。
  ? 'The prompts that tell the judge what to do. ''published'' uses those from the research papers, and downloads them on first use. ''builtin'' uses this pack''s own: it needs no download, but its scores cannot be compared with published ones.'
  : 告诉评审模型该怎么做的提示。published 使用论文中的提示，首次使用时下载。builtin 使用本插件自带的提示，无需下载，但分数不能与已发表的分数比较。
  ? How many times the judge scores each image. The scores are averaged, so more passes are steadier but take longer. EditScore agrees with people noticeably more often at 4 than at 1.
  : 评审模型为每张图像打分的次数。结果取平均，因此次数越多越稳定，但也越慢。EditScore 设为 4 时，与人工判断的一致性明显高于设为 1。
  ? 'Loads a judge: a vision-language model that looks at edits and scores them. It can run on your computer, or behind an API that you have set up.'
  : 加载评审模型，即查看编辑结果并打分的视觉语言模型。它可以在本机运行，也可以通过你配置的 API 调用。
  ? Connect it to the judge input of a node such as Step1X Score, Step1X Best Of or Step1X Ask.
  : 请连接到“Step1X 评分”“Step1X 择优”“Step1X 提问”等节点的“评审模型”输入。
  ? Uses the text encoder that you have already loaded as a judge, so no second model is needed. The encoder of v1.2 was trained to rewrite instructions and review edits. The plain Qwen2.5-VL-7B of v1.0 and v1.1 is a weak judge.
  : 把已加载的文本编码器用作评审模型，无需再加载第二个模型。v1.2 的编码器专门训练过改写指令和检查编辑结果；v1.0 和 v1.1 所用的原版 Qwen2.5-VL-7B 评审能力较弱。
  ? Connect the text encoder from Step1X Load Encoder.
  : 连接来自“Step1X 加载编码器”的文本编码器。
  ? Loads every image in a folder, each with an instruction, so that one run edits them all. The images are sorted by name and turned the right way up.
  : 加载文件夹中的所有图像并为每张配上指令，运行一次即可全部编辑。图像按名称排序，并自动摆正方向。
  ? Choose a folder inside ComfyUI's input folder. If you have just added it, press R to refresh the list.
  : 选择 ComfyUI input 文件夹中的一个子文件夹。如果是刚添加的，请按 R 刷新列表。
  ? The instruction for every image that has none of its own. An image's own instruction is in a text file with the same name, such as cat.txt for cat.jpg.
  : 用于所有没有自带指令的图像。图像自带的指令写在同名文本文件里，例如 cat.jpg 对应 cat.txt。
  ? The images as a list, each at its own size. Connect it to image on Step1X Encode Instruction.
  : 图像列表，每张保持各自的尺寸。请连接到“Step1X 编码指令”的“图像”。
  ? One instruction for each image. Connect it to instruction on Step1X Encode Instruction.
  : 每张图像对应一条指令。请连接到“Step1X 编码指令”的“指令”。
  ? Each image's file name, without its extension unless two differ only in that. Connect it to filename_prefix on Save Image to name the results after the originals.
  : 每张图像的文件名（不含扩展名，除非两个文件只有扩展名不同）。连接到“保存图像”的文件名前缀，即可按原图为结果命名。
  ? Gives each image in a batch or list its own instruction, or tries several instructions on one image.
  : 为批次或列表中的每张图像配上各自的指令，或对同一张图像尝试多条指令。
  ? A batch or list of images. If you connect a single image, it is edited once for each instruction.
  : 图像批次或列表。如果只连接一张图像，每条指令都会对它编辑一次。
  ? Type one instruction on each line, in the same order as the images. Empty lines are ignored.
  : 每行输入一条指令，顺序与图像一致。空行会被忽略。
  ? The images as a list, one for each instruction. Connect it to image on Step1X Encode Instruction.
  : 图像列表，每条指令对应一张。请连接到“Step1X 编码指令”的“图像”。
  ? Loads the Step1X-Edit diffusion model. It detects from the file whether this is v1.0, v1.1 or v1.2.
  : 加载 Step1X-Edit 扩散模型，并根据文件自动识别是 v1.0、v1.1 还是 v1.2。
  ? Choose a file or folder in models/diffusion_models, or a folder in models/diffusers. 'mini' is a tiny model that comes with this pack, for testing your install without a download.
  : 选择 models/diffusion_models 中的文件或文件夹，或 models/diffusers 中的文件夹。mini 是本插件自带的微型模型，无需下载即可测试安装是否正常。
  ? The number format for the model's weights. 'auto' chooses one for your GPU and tells you which. 'int8' and 'fp8' need half the memory of 'bf16', and 'fp32' needs twice as much. 'int8' is the fastest on RTX GPUs, and more accurate than 'fp8'.
  : 模型权重的数值格式。auto 会根据你的 GPU 自动选择并告知结果。int8 和 fp8 所需内存是 bf16 的一半，fp32 则是它的两倍。int8 在 RTX GPU 上最快，也比 fp8 更精确。
  ? The diffusion model. Connect it to Step1X Encode Instruction, Step1X Connector and the sampler.
  : 扩散模型。请连接到“Step1X 编码指令”“Step1X 连接器”和采样器。
  ? Loads the text encoder, Qwen2.5-VL, which reads both your instruction and your image.
  : 加载文本编码器 Qwen2.5-VL，它负责读取指令和图像。
  ? For v1.0 and v1.1, choose a Qwen2.5-VL-7B file or folder in models/text_encoders. For v1.2, choose the same folder as in Step1X Load Model, because v1.2 has its own fine-tuned encoder. For the test model, choose 'mini'.
  : v1.0 和 v1.1 请选择 models/text_encoders 中的 Qwen2.5-VL-7B 文件或文件夹。v1.2 自带微调过的编码器，请选择与“Step1X 加载模型”相同的文件夹。测试模型请选择 mini。
  ? 'The number format for the encoder''s weights. ''auto'' keeps the format of the file. Choose ''int8'' or ''fp8'' if you are short of memory: they need half as much as ''bf16''.'
  : 编码器权重的数值格式。auto 保持文件原有的格式。内存不足时请选择 int8 或 fp8，它们只需 bf16 的一半。
  ? The text encoder. Connect it to clip on Step1X Encode Instruction.
  : 文本编码器。请连接到“Step1X 编码指令”的 clip。
  ? Loads the VAE, which converts between images and latents. Step1X-Edit uses the same VAE as Flux.
  : 加载在图像和潜空间之间转换的 VAE。Step1X-Edit 使用与 Flux 相同的 VAE。
  ? Choose Step1X-Edit's vae.safetensors or Flux's ae.safetensors in models/vae. If your model is a diffusers folder, you can choose that folder. For the test model, choose 'mini'.
  : 选择 models/vae 中 Step1X-Edit 的 vae.safetensors 或 Flux 的 ae.safetensors。如果模型是 diffusers 文件夹，也可以选择该文件夹。测试模型请选择 mini。
  ? The VAE. Connect it to Step1X Connector and Step1X Decode.
  : VAE。请连接到“Step1X 连接器”和“Step1X 解码”。
  ? Applies a LoRA to a Step1X-Edit model. It reads LoRAs from the official trainer, kohya, diffusers, PEFT and DiffSynth. A LoRA for another model gives an error, and one that only partly fits gives a warning.
  : 为 Step1X-Edit 模型应用 LoRA，支持官方训练脚本、kohya、diffusers、PEFT 和 DiffSynth 的格式。其他模型的 LoRA 会报错，只有部分匹配的 LoRA 会给出警告。
  ? Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node instead.
  : 连接来自“Step1X 加载模型”的模型。如果使用了 LoRA，请改为连接最后一个 LoRA 节点。
  ? Choose a LoRA in models/loras. If you have just added it, press R to refresh the list.
  : 选择 models/loras 中的 LoRA。如果是刚添加的，请按 R 刷新列表。
  ? How strongly the LoRA is applied. 1 is the strength that it was trained at, lower values weaken it, higher values exaggerate it, and 0 turns it off.
  : LoRA 的应用强度。1 为训练时的强度，调低会减弱效果，调高会夸大效果，0 为关闭。
  ? The model with the LoRA applied. Connect it to the sampler, or to another LoRA node.
  : 已应用该 LoRA 的模型。请连接到采样器或下一个 LoRA 节点。
  ? Measures how close an edited image is to a reference image, and how far the edit shifted the original's position and colours. It needs no judge. The metrics include those of the HumanEdit and I2EBench benchmarks.
  : 测量编辑结果与参照图的接近程度，以及编辑使原图的位置和颜色偏移了多少。不需要评审模型。指标包括 HumanEdit 和 I2EBench 基准所用的指标。
  ? The image after the edit. If you connect a batch, each image is measured separately.
  : 编辑后的图像。如果连接的是批次，每张图像都会单独测量。
  ? An image of what the result should look like, to use as the reference. If you leave it unconnected, the original is the reference.
  : 理想结果的图像，用作参照图。不连接时以原图为参照。
  ? A mask of the area that was meant to change. Only region_accuracy needs it.
  : 标出应被编辑区域的遮罩。只有“区域准确度”需要它。
  ? Describe the result or style that you wanted, such as "a snowy forest". Do not type the instruction here. Only clip_t and style need it.
  : 描述你想要的结果或风格，例如“雪中的森林”。不要在这里填写指令。只有 CLIP-T 和风格分需要它。
  ? Every metric that could be measured with these inputs, as JSON text.
  : 根据当前输入能测得的全部指标，JSON 文本格式。
  ? Rewrites a vague instruction, such as "a week later", as specific changes to your image that the model can follow.
  : 把“一周之后”这类笼统的指令改写成模型能执行的具体图像修改。
  ? The image that you want to edit. Connect one image, not a batch.
  : 要编辑的图像。请连接单张图像，不要连接批次。
  ? 'Say what you want, in English or Chinese. It can be vague, such as: Show this scene a week later.'
  : 用中文或英文说明你想要的效果。可以比较笼统，例如：展示这个场景一周后的样子。
  ? Change the seed to get a different wording of the instruction.
  : 更换种子可得到不同措辞的指令。
  ? The rewritten instruction. Connect it to instruction on Step1X Encode Instruction.
  : 改写后的指令。请连接到“Step1X 编码指令”的“指令”。
  ? Edits your image and has a judge review the result. The judge accepts it, asks for a further edit, or starts again from the original. The best result is returned. This one node does the encoding, sampling and decoding.
  : 编辑图像并让评审模型检查结果。评审模型会接受结果、要求继续修改，或从原图重来，最后输出最佳结果。编码、采样和解码都由这一个节点完成。
  ? When this is on, the judge rewrites your instruction as specific changes before the first edit. Turn it off to use your exact words.
  : 开启时，评审模型会在第一次编辑前把指令改写成具体的修改。关闭则直接使用你的原话。
  ? The greatest number of edits to make. The node stops earlier if the judge accepts a result. The model's authors found little gain beyond 3.
  : 最多编辑几轮。评审模型接受某个结果后会提前结束。模型作者发现超过 3 轮后收益很小。
  ? The seed for the first round. Each later round adds 1 to it. Try another seed if you do not like the edit.
  : 第一轮的种子，之后每轮加 1。对结果不满意时可换一个种子。
  ? Connect Step1X Load Judge to rewrite and review with another model than the text encoder. This is recommended for v1.0 and v1.1. EditScore cannot be used here, because it only gives scores.
  : 连接“Step1X 加载评审模型”，即可用文本编码器以外的模型来改写和检查。使用 v1.0 和 v1.1 时建议连接。EditScore 只能打分，不能用在这里。
  ? The image from the round with the highest score. Connect it to Step1X Save Photo.
  : 得分最高那一轮的图像。请连接到“Step1X 保存照片”。
  ? The images from all rounds as a batch, in the order they were made.
  : 所有轮次的图像批次，按生成顺序排列。
  ? A record of each round's instruction, scores and decision, as JSON text.
  : 每一轮的指令、分数和决定的记录，JSON 文本格式。
  ? How much of the image the model may redraw. At 1 it starts from pure noise, as the official code does. Lower values stay closer to your image and make a weaker edit, and 0 changes nothing.
  : 模型可以重绘图像的程度。设为 1 时与官方代码一样从纯噪声开始。调低则更接近原图、编辑更弱，0 表示不做改动。
  ? Makes the edit, with the same noise schedule and guidance as the official Step1X-Edit code. Use it in place of KSampler.
  : 执行编辑，噪声调度和引导方式与 Step1X-Edit 官方代码相同。用它代替 K 采样器。
  ? Connect the positive output of Step1X Connector.
  : 连接“Step1X 连接器”的“正面”输出。
  ? Connect the negative output of Step1X Connector.
  : 连接“Step1X 连接器”的“负面”输出。
  ? Connect the latent output of Step1X Connector.
  : 连接“Step1X 连接器”的“潜空间”输出。
  ? How many versions of the edit to make, using seed, seed + 1 and so on. Each one takes as long as a single edit. They come out as a batch, from which Step1X Best Of can pick the best.
  : 生成多少个版本，依次使用种子、种子 + 1……每个版本的耗时与单次编辑相同。结果以批次输出，可用“Step1X 择优”从中选出最佳。
  ? The edited latent. Connect it to Step1X Decode to get the image.
  : 编辑后的潜空间。连接到“Step1X 解码”即可得到图像。
  ? Makes ComfyUI's own samplers apply cfg as the official Step1X-Edit code does, which softens very strong guidance. You do not need it with Step1X Sampler.
  : 让 ComfyUI 自带的采样器按 Step1X-Edit 官方代码的方式应用 cfg，即削弱过强的引导。使用“Step1X 采样器”时不需要它。
  ? The model with Step1X-Edit's guidance. Connect it to CFG Guider or KSampler.
  : 带有 Step1X-Edit 引导方式的模型。请连接到 CFG 引导器或 K 采样器。
  ? Makes the official Step1X-Edit noise schedule, for use with SamplerCustomAdvanced and the euler sampler. You do not need it with Step1X Sampler.
  : 生成 Step1X-Edit 官方的噪声调度，配合高级自定义采样器和 euler 使用。使用“Step1X 采样器”时不需要它。
  ? Connect the latent output of Step1X Connector. The schedule depends on the size of the image.
  : 连接“Step1X 连接器”的“潜空间”输出。噪声调度取决于图像的大小。
  ? The noise level at each step. Connect it to sigmas on SamplerCustomAdvanced.
  : 每一步的噪声水平。请连接到高级自定义采样器的 sigmas。
  ? 'The full result as JSON text: every score, the judge and rubric used, and the judge''s exact replies.'
  : JSON 文本格式的完整结果：全部分数、所用的评审模型和评分标准，以及评审模型的原始回复。
  ? Semantic consistency, from 0 to 10. The judge rates how well the edit follows the instruction and how well it leaves the rest alone, and this is the lower of the two.
  : 语义一致性，0 到 10 分。评审模型分别评价“是否遵循指令”和“其余部分是否保持不变”，取两者中的较低分。
  ? Perceptual quality, from 0 to 10. The judge rates how natural the image looks and how free of artefacts it is, and this is the lower of the two.
  : 感知质量，0 到 10 分。评审模型分别评价“图像是否自然”和“是否没有瑕疵”，取两者中的较低分。
  ? The overall score, from 0 to 10. It is the square root of sc times pq, so it is high only when both are.
  : 总分，0 到 10 分。它是语义一致性与感知质量之积的平方根，因此两者都高时总分才高。
  ? Has a judge score an edit from 0 to 10, for following the instruction and for image quality. The edit can come from any model. It uses the VIEScore method, as the GEdit-Bench benchmark does.
  : 让评审模型从遵循指令和图像质量两方面为编辑打 0 到 10 分。编辑结果可以来自任何模型。采用与 GEdit-Bench 基准相同的 VIEScore 方法。
  ? The image after the edit. If you connect a batch, each image gets its own scores.
  : 编辑后的图像。如果连接的是批次，每张图像都会单独打分。
  ? The judge's explanation of its scores, as text.
  : 评审模型对所给分数的文字说明。
  ? Has a judge score several versions of the same edit, and picks the best. A version that is unchanged or broken never wins.
  : 让评审模型为同一编辑的多个版本打分，并选出最佳。没有变化或已损坏的版本不会胜出。
  ? The batch of edited images to choose from. To make one, set tries on Step1X Sampler to 2 or more and connect Step1X Decode here. It is quicker to connect the previews of Step1X Draft.
  : 供挑选的编辑结果批次。把“Step1X 采样器”的尝试次数设为 2 或更多，再把“Step1X 解码”连接到这里即可。连接“Step1X 草稿”的预览会更快。
  ? The image with the highest score. Connect it to Step1X Save Photo.
  : 得分最高的图像。请连接到“Step1X 保存照片”。
  ? All the images as a batch, sorted from best to worst.
  : 全部图像的批次，从优到劣排列。
  ? The position of the best image in the batch, counting from 0. Add it to the sampler's seed to get the seed that made this image.
  : 最佳图像在批次中的位置，从 0 开始计。把它加到采样器的种子上，就是生成这张图像的种子。
  ? The overall score of the best image, from 0 to 10.
  : 最佳图像的总分，0 到 10 分。
  ? Asks a judge a yes-or-no question about an image, for example to check that an edit worked. Even a very small judge can do this.
  : 就图像向评审模型提一个是非题，例如用来检查编辑是否成功。很小的评审模型也能胜任。
  ? The image to ask about. If you connect a batch, each image gets its own answer.
  : 要提问的图像。如果连接的是批次，每张图像都会单独作答。
  ? 'Type a question that can be answered with yes or no, such as: Is there a lamp post?'
  : 输入一个能用“是”或“否”回答的问题，例如：图中有路灯吗？
  ? How likely the answer is to be yes, from 0 (certainly no) to 1 (certainly yes).
  : 答案为“是”的可能性，从 0（肯定不是）到 1（肯定是）。
  ? True if the probability is above 0.5, and false otherwise.
  : 概率大于 0.5 时为真，否则为假。
  ? The total number of training steps. To continue a training that has finished, raise this and run again.
  : 训练的总步数。想在已完成的训练上继续，请调高此值后再次运行。
  ? How much the LoRA can learn. A higher rank can capture a more complex edit, but needs more memory. The file grows by about 10 MB for each unit of rank.
  : LoRA 的学习容量。秩越高越能学会复杂的编辑，但需要更多内存。秩每增加 1，文件约增大 10 MB。
  ? Scales the effect of the LoRA, which is multiplied by alpha / rank. The official example uses half of the rank.
  : 缩放 LoRA 的效果，倍数为 alpha / 秩。官方示例取秩的一半。
  ? How far each step changes the LoRA. Higher values learn faster but can become unstable. The rate rises to this value over the first 20 steps and then stays there.
  : 每一步对 LoRA 的调整幅度。越高学得越快，但可能不稳定。学习率在前 20 步逐渐升到此值，之后保持不变。
  ? 'The training resolution: about size x size pixels in all. Use the size that you will edit at. Smaller is faster and needs less VRAM.'
  : 训练分辨率：总像素约为“尺寸 × 尺寸”。请与之后编辑时的尺寸保持一致。越小越快、越省显存。
  ? How many examples are used in each step. A larger batch needs more VRAM.
  : 每一步使用的样本数。批越大，所需显存越多。
  ? Saves progress after every this many steps. After a crash, training resumes from the last save.
  : 每隔这么多步保存一次进度。崩溃后会从最近一次保存处继续训练。
  ? Makes sample edits of training examples after every this many steps. Held-out examples are edited at each save. At 0, both kinds are made only at the end.
  : 每隔这么多步用训练样本生成一次样例。留出的样本在每次保存时生成。设为 0 则两者都只在结束时生成。
  ? The share of the source images that is kept out of training, up to 16 of them. Their loss and sample edits show whether the LoRA works on new images. At 0, every example is trained on.
  : 不参与训练的原图所占的比例，最多 16 张。它们的损失和样例可以说明 LoRA 对新图像是否有效。设为 0 则全部用于训练。
  ? The disk space, in GB, for copies of the LoRA from its best save and its last three. The best is always kept, because it becomes the saved LoRA.
  : 用于保留 LoRA 最佳一次和最近三次存档的磁盘空间，单位为 GB。最佳的一次总会保留，因为最终保存的 LoRA 就是它。
  ? Trains a LoRA that teaches the model a new edit. Each example is an original image, an instruction and the wanted result. The LoRA is saved in output/loras. After a cancel or a crash, run again to resume.
  : 训练一个让模型学会新编辑的 LoRA。每个样本由原图、指令和目标结果组成。LoRA 保存在 output/loras。取消或崩溃后再次运行即可继续。
  ? Connect the model from Step1X Load Model. Set its precision to int8 or fp8 to train with the least memory.
  : 连接来自“Step1X 加载模型”的模型。把精度设为 int8 或 fp8，训练时占用的内存最少。
  ? Connect the text encoder from Step1X Load Encoder. It reads each instruction once, and is not trained.
  : 连接来自“Step1X 加载编码器”的文本编码器。它只把每条指令读取一次，本身不参与训练。
  ? Choose a folder of examples inside ComfyUI's input folder. Make one with the `step1x dataset` command, or use a folder that has a metadata.json. Press R to refresh the list.
  : 选择 ComfyUI input 文件夹中存放样本的子文件夹。可用 `step1x dataset` 命令生成，或使用含有 metadata.json 的文件夹。按 R 可刷新列表。
  ? The file name for the LoRA. Use the same name to resume a training, or a new name to start again.
  : LoRA 的文件名。使用相同的名称可继续之前的训练，使用新名称则重新开始。
  ? Sets the random choices made during training. Do not change it if you want to resume a training.
  : 决定训练过程中的随机选择。如果要继续之前的训练，请不要更改。
  ? 'Which of the dataset''s instructions to train on: ''en'' for English, ''cn'' for Chinese, or ''both''.'
  : 使用数据集中哪种语言的指令来训练：en 为英文，cn 为中文，both 为两者都用。
  ? A chart of the training error (loss) at each step, and of the loss on held-out examples. Both should fall as the LoRA learns. Connect it to Preview Image.
  : 每一步训练误差（损失）以及留出样本损失的曲线图。随着 LoRA 的学习，两条曲线都应逐渐下降。请连接到“预览图像”。
  ? Held-out examples, next to the edits that the base model and the LoRA make of them. If none are held out, it shows training examples. Connect it to Preview Image.
  : 留出的样本，以及基础模型和 LoRA 对它们的编辑结果。没有留出样本时显示训练样本。请连接到“预览图像”。
  ? Choose an assessor file in models/assessors. If you have just added it, press R to refresh the list.
  : 选择 models/assessors 中的评估模型文件。如果是刚添加的，请按 R 刷新列表。
  ? How much of the surroundings the model sees on each side of the mask, as a multiple of the mask's size. Lower values give the masked area more detail, and higher values help the edit match the scene. 100 shows the whole image.
  : 模型在遮罩每一侧能看到多少周边内容，以遮罩大小的倍数计。调低可让遮罩区域更精细，调高有助于编辑与场景协调。100 表示整张图像。
  ? The width of the new image when no image is connected, rounded down to a multiple of 16. At 0, the value of size is used. It has no effect when you edit an image.
  : 未连接图像时新图像的宽度，向下取整为 16 的倍数。设为 0 则使用“尺寸”的值。编辑图像时不起作用。
  ? The height of the new image when no image is connected, rounded down to a multiple of 16. At 0, the value of size is used. It has no effect when you edit an image.
  : 未连接图像时新图像的高度，向下取整为 16 的倍数。设为 0 则使用“尺寸”的值。编辑图像时不起作用。
  ? The model used to measure clip_i, clip_t and style. Choose 'none' to skip this. The benchmarks use clip-vit-base-patch32, which is downloaded once you agree. Your own model folders in models/metrics are listed too.
  : 用于测量 CLIP-I、CLIP-T 和风格分的模型。选择 none 则跳过。基准测试使用 clip-vit-base-patch32，经你同意后下载。你放在 models/metrics 中的模型文件夹也会列出。
  ? The model used to measure dino. Choose 'none' to skip this. The benchmarks use dino-vits16, which is downloaded once you agree. Your own model folders in models/metrics are listed too.
  : 用于测量 DINO 的模型。选择 none 则跳过。基准测试使用 dino-vits16，经你同意后下载。你放在 models/metrics 中的模型文件夹也会列出。
  ? Mean absolute difference from the reference, 0 to 1. Lower is closer.
  : 与参照图的平均绝对误差，0 到 1，越低越接近。
  ? Mean squared difference from the reference. Lower is closer.
  : 与参照图的均方误差，越低越接近。
  ? Peak signal-to-noise ratio against the reference, in decibels. Infinite for identical images.
  : 相对参照图的峰值信噪比，单位为分贝。两图完全相同时为无穷大。
  ? Structural similarity to the reference, as I2EBench computes it. 1 means identical.
  : 与参照图的结构相似度，算法与 I2EBench 相同。1 表示完全相同。
  ? How far the content moved from the source, on average, in pixels.
  : 内容相对原图的平均位移，单位为像素。
  ? How far the colours moved outside the changed region, in levels out of 255.
  : 改动区域之外的颜色偏移，以 255 级计。
  ? The fraction of the source image that was changed, not counting drift and colour cast.
  : 原图中被改动部分的占比，不计位置偏移和色偏。
  ? SSIM to the source outside the mask. Needs a mask.
  : 遮罩之外与原图的 SSIM。需要遮罩。
  ? CLIP cosine similarity between the result and the reference. Needs a CLIP model.
  : 结果与参照图的 CLIP 余弦相似度。需要 CLIP 模型。
  ? DINO cosine similarity between the result and the reference. Needs a DINO model.
  : 结果与参照图的 DINO 余弦相似度。需要 DINO 模型。
  ? CLIP cosine similarity between the result and the caption. Needs a CLIP model and a caption.
  : 结果与描述的 CLIP 余弦相似度。需要 CLIP 模型和描述。
  ? I2EBench's style score, which is 100 times clip_t. Needs a CLIP model and a caption.
  : I2EBench 的风格分，即 CLIP-T 的 100 倍。需要 CLIP 模型和描述。
  ? "'auto' keeps the most: JPEG for an HDR photo, and otherwise PNG. 'png' and 'tiff' keep 16 bits, and keep unchanged pixels exact. 'jpg' and 'webp' have 8 bits, and only 'jpg' keeps HDR. 'same' uses the original's format, or TIFF for RAW and PNG for HEIC. 'psd' and 'ora' hold the original, and each edit as a layer."
  : auto 保留的内容最多：HDR 照片存为 JPEG，其余存为 PNG。png 和 tiff 保留 16 位，未改动的像素完全不变。jpg 和 webp 只有 8 位，只有 jpg 能保留 HDR。same 使用原图的格式；RAW 存为 TIFF，HEIC 存为 PNG。“psd”和“ora”包含原图，每次编辑各占一个图层。
  ? Retouches a photo with many edits, each of which you can keep, hide, fade or paint back. Your work is saved as you go, and the original is never changed.
  : 对照片进行多次编辑，每次编辑都可以保留、隐藏、减弱或涂回。修图过程随时保存，原图不会被改动。
  ? Connect the photo output of Step1X Load Photo.
  : 连接“Step1X 加载照片”的“照片”输出。
  ? What the next try changes. Type it in the panel. If it is empty, the node only gives the picture, and no model is loaded.
  : 下一次尝试要改什么，请在面板中输入。留空时节点只输出图像，不加载模型。
  ? The area that you brushed. The panel fills this in.
  : 你涂抹的区域，由面板自动填写。
  ? The picture that the panel shows. Connect it to Step1X Save Photo, which can also save the edits as layers.
  : 面板中显示的图像。连接到“Step1X 保存照片”，它也能把各次编辑保存为图层。
  ? Keeps the place where the photo was taken in its metadata. Anyone who gets the file can then see where that was.
  : 在元数据中保留拍摄地点。任何拿到文件的人都能看到这个地点。
  ? Says in the metadata that a model edited the photo, with IPTC's digital source type. Some sites show a label for that.
  : 用 IPTC 的数字来源类型在元数据中注明照片经过模型编辑。有些网站会因此显示标签。
  ? A folder inside the output folder. It can be empty.
  : 输出文件夹中的子文件夹。可以留空。
  ? Connect the layer output to also save NAME_layer, in the photo's own depth and profile. Lay it over the original in a photo editor to get the result.
  : 连接图层输出后，会按照片自身的位深和色彩配置文件另存一个“名称_layer”文件。在修图软件中把它叠在原图上，即可得到结果。
  ? Connect the photo output of Step1X Load Photo or Step1X Load Folder.
  : 连接“Step1X 加载照片”或“Step1X 加载文件夹”的照片输出。
  ? Each file's name, depth, colour profile and metadata. Connect it to Step1X Save Photo.
  : 每个文件的名称、位深、色彩配置文件和元数据。连接到“Step1X 保存照片”。
  ? Fades the edit, as a layer's opacity does. 0 gives your original. Changing it does not sample again.
  : 像图层不透明度一样减弱编辑效果。0 即原图。修改它不会重新采样。
  ? "How the edit is put back into your original. 'auto' chooses, and tells you how. 'local' keeps the parts that changed and takes the rest from your original. 'detail' applies a change of light or colour to your original, so that it stays sharp. 'whole' keeps all of the model's image, enlarged: use this for a new style. 'off' gives the model's result with no correction."
  : 如何把编辑结果放回原图。auto 自动选择并告诉你所用的方式。local 保留改动的部分，其余取自原图。detail 把光线或颜色的变化应用到原图上，因此画面依然清晰。whole 保留模型的整张图像并放大，适合改变风格。off 给出模型的结果，不做任何修正。
  ? Loads a mask that was made in another program, as the command's --mask does. It can be white on black, strokes on transparency, or the photo with the area erased.
  : 加载用其他软件制作的遮罩，与命令的 --mask 相同。可以是黑底白色区域、透明背景上的笔画，或擦除了该区域的照片。
  ? Loads a photo with its 16 bits, colour profile, transparency and metadata, so that Step1X Save Photo can give them back. It also reads HEIC and RAW. Use it in place of Load Image.
  : 加载照片并保留其 16 位色深、色彩配置文件、透明度和元数据，供“Step1X 保存照片”写回。也能读取 HEIC 和 RAW。用它代替“加载图像”。
  ? Saves in ComfyUI's temp folder, as Preview Image does. That is emptied at every start.
  : 像“预览图像”一样保存到 ComfyUI 的临时文件夹。该文件夹在每次启动时清空。
  ? Saves the result in ComfyUI's output folder with the original's name, 16 bits, colour profile and safe metadata, and embeds the workflow. It never replaces a file. Use it in place of Save Image.
  : 把结果保存到 ComfyUI 的输出文件夹，沿用原图的名称、16 位色深、色彩配置文件和安全的元数据，并嵌入工作流。不会覆盖任何文件。用它代替“保存图像”。
  ? The area to edit. Connect it to Step1X Encode Instruction.
  : 要编辑的区域。连接到“Step1X 编码指令”。
  ? The change alone, on transparency. Laid over the original, it gives the result. Connect it to layer on Step1X Save Photo.
  : 只含改动内容的透明图层。叠在原图上即得到结果。连接到“Step1X 保存照片”的图层输入。
  ? The file's name, depth, colour profile and metadata. Connect it to Step1X Save Photo.
  : 文件的名称、位深、色彩配置文件和元数据。连接到“Step1X 保存照片”。
  ? The finished image, from Step1X Decode or Step1X Restore.
  : 来自“Step1X 解码”或“Step1X 还原”的成品图像。
  ? The image after the edit. It can have any resolution. If the editor cropped it, it is put back in its place.
  : 编辑后的图像，分辨率不限。如果编辑器裁剪过它，会把它放回原来的位置。
  ? The mask file. It can have any size, but must have about the shape of the photo.
  : 遮罩文件。尺寸不限，但宽高比须与照片大致相同。
  ? The photo in sRGB, with any transparency. Connect it to Step1X Edit Image.
  : 转换为 sRGB 的照片，保留透明度。连接到“Step1X 编辑图像”。
  ? The photo that the mask belongs to.
  : 该遮罩所属的照片。
  ? The photo that the mask was painted on. This is filled in for you. The mask editor saves an 8-bit copy, so the node takes the mask from that copy and the pixels from this file.
  : 绘制遮罩时所用的照片，会自动填写。遮罩编辑器保存的是 8 位副本，因此节点从副本取遮罩，从这个文件取像素。
  ? The photo to edit. To edit only a part of it, press Paint a mask.
  : 要编辑的照片。只想编辑其中一部分时，请点击“涂抹遮罩”。
  ? The quality of a JPEG or WebP file. At 100, WebP is lossless. PNG and TIFF always are.
  : JPEG 或 WebP 文件的质量。设为 100 时 WebP 无损。PNG 和 TIFF 始终无损。
  ? Turn this on if the editor filled the transparent parts of the original. When it is off, they stay transparent.
  : 如果编辑器填充了原图的透明部分，请开启。关闭时这些部分保持透明。
  ? Turn this on to have the edit fill the transparent parts of the image, as if they were masked. When it is off, they stay transparent.
  : 开启后，模型会像处理遮罩区域一样绘制图像的透明部分。关闭时这些部分保持透明。
  ? What the editor was asked to do, if you know. It helps to tell a wanted change of colour from an unwanted one, and a wanted blur from lost detail.
  : 当时给编辑器的指令（如果知道）。它有助于区分有意的调色与偏色，以及有意的模糊与细节丢失。
  ? What you painted in the mask editor. The photo's own transparency is not part of it.
  : 你在遮罩编辑器中绘制的内容，不包括照片自身的透明部分。
  ? Loads the model, the text encoder and the VAE of one version of Step1X-Edit. It uses the files that you already have. If any are missing, it asks before it downloads them.
  : 加载某个版本的 Step1X-Edit 的模型、文本编码器和 VAE。会直接使用你已有的文件；如有缺失，会先询问再下载。
  ? The version of Step1X-Edit. v1.1 can share its encoder with Qwen-Image, and v1.2 has its own. 'mini' and 'mini-scenes' are tiny test models that need no download.
  : Step1X-Edit 的版本。v1.1 可以与 Qwen-Image 共用编码器，v1.2 有自己的编码器。“mini”和“mini-scenes”是无需下载的小型测试模型。
  ? The number format for the weights. 'auto' chooses one for your GPU and tells you which. With 'int8' or 'fp8', and when 'auto' chooses one of them, a download takes about half the disk space.
  : 权重的数值格式。“auto”会根据你的 GPU 选择并告知结果。使用“int8”或“fp8”时（包括“auto”选中它们时），下载只占大约一半的磁盘空间。
  ? The diffusion model. Connect it to Step1X Edit Image, or to a LoRA node.
  : 扩散模型。连接到“Step1X 编辑图像”或 LoRA 节点。
  ? The text encoder. Connect it to clip on Step1X Edit Image.
  : 文本编码器。连接到“Step1X 编辑图像”的 clip 输入。
  ? The VAE. Connect it to vae on Step1X Edit Image.
  : VAE。连接到“Step1X 编辑图像”的 vae 输入。
  ? Edits your image as the instruction says, and gives it back at its full size with the rest unchanged. It does the work of Step1X Encode Instruction, Connector, Sampler and Decode.
  : 按指令编辑图像，以原始尺寸输出，其余部分保持不变。它完成“Step1X 编码指令”、“连接器”、“采样器”和“解码”四个节点的工作。
  ? Connect Step1X Load Release, or the last LoRA node after it.
  : 连接“Step1X 加载版本”，或它后面的最后一个 LoRA 节点。
  ? Connect the text encoder from Step1X Load Release.
  : 连接“Step1X 加载版本”的文本编码器。
  ? Connect the VAE from Step1X Load Release.
  : 连接“Step1X 加载版本”的 VAE。
  ? The image to edit, or a batch of images.
  : 要编辑的图像，也可以是一批图像。
  ? Loads Meta's SAM 3.1, with which ComfyUI's SAM3 Detect node makes a mask from words. If the file is not in models/checkpoints, it asks before it downloads it.
  : 加载 Meta 的 SAM 3.1，ComfyUI 的 SAM3 Detect 节点用它根据文字生成遮罩。如果 models/checkpoints 中没有该文件，会先询问再下载。
  ? Connect it to model on SAM3 Detect.
  : 连接到 SAM3 Detect 的模型输入。
  ? Connect it to the CLIP Text Encode node in which you name the object.
  : 连接到用来填写物体名称的“CLIP 文本编码”节点。
  ? Choose a model folder in models/judges, or an API that you have listed in user/__step1x_edit/judges.yaml. If you choose an API, your images are sent to it. If you choose EditScore or SmolVLM and do not have it yet, you are asked whether to download it.
  : 选择 models/judges 中的模型文件夹，或你在 user/__step1x_edit/judges.yaml 中列出的 API。选择 API 时，你的图像会被发送给它。如果选择了尚未下载的 EditScore 或 SmolVLM，会询问是否下载。
  ? Takes the place of another pack's Step1X-Edit loader, so that its workflows run. The precision and offloading are chosen for you. In a new workflow, use Step1X Load Release.
  : 代替其他节点包的 Step1X-Edit 加载器，让它们的工作流可以运行。精度和卸载方式会自动选择。新工作流请使用“Step1X 加载版本”。
  ? The name of the model's file, or 'mini' for the test model. If you do not have a published file, the same version is found under another name, or you are asked whether to download it.
  : 模型的文件名；填“mini”则使用测试模型。如果没有这个官方文件，会查找改过名的同一版本，或询问是否下载。
  ? The name of the VAE's file. If you do not have it, the usual VAE is used.
  : VAE 的文件名。如果没有这个文件，则使用通常的 VAE。
  ? The name of the text encoder's file or folder. If you do not have it, the usual encoder is used.
  : 文本编码器的文件名或文件夹名。如果没有，则使用通常的编码器。
  ? The model, the text encoder and the VAE.
  : 模型、文本编码器和 VAE。
  ? Takes the place of another pack's Step1X-Edit Generate node, so that its workflows run. In a new workflow, use Step1X Edit Image.
  : 代替其他节点包的 Step1X-Edit Generate 节点，让它们的工作流可以运行。新工作流请使用“Step1X 编辑图像”。
  ? Takes the place of another pack's node that both loads Step1X-Edit and edits, so that its workflows run. In a new workflow, use Step1X Load Release and Step1X Edit Image.
  : 代替其他节点包中同时负责加载和编辑的节点，让它们的工作流可以运行。新工作流请使用“Step1X 加载版本”和“Step1X 编辑图像”。
  ? Connect Step1X Draft.
  : 连接“Step1X 草稿”。
  ? Connect index from Step1X Best Of to finish the judge's choice while pick is 0.
  : 连接“Step1X 择优”的序号后，当“选择”为 0 时会完成评审选出的草稿。
  ? Connect it to Step1X Finish Draft.
  : 连接到“Step1X 完成草稿”。
  ? How many drafts to make, using seed, seed + 1 and so on. Each is about a sixteenth of the work of an exact edit.
  : 生成多少张草稿，依次使用种子、种子 + 1 等。每张的计算量约为一次 exact 编辑的十六分之一。
  ? Makes several quick, small drafts of an edit. Step1X Finish Draft then takes the one that you choose to full size.
  : 快速生成几张小尺寸的编辑草稿。之后由“Step1X 完成草稿”把你选中的那张完成到原尺寸。
  ? The drafts with their numbers in the corner. Connect it to Preview Image.
  : 角上标有编号的草稿。连接到“预览图像”。
  ? Takes one of the drafts from Step1X Draft to your image's full size, with the rest unchanged. Choosing another draft does not make the drafts again.
  : 把“Step1X 草稿”中的一张完成到原图尺寸，其余部分保持不变。改选另一张时不会重新生成草稿。
  ? The drafts as a batch of images, or with a mask their close-ups. To have a judge choose, connect it to candidates on Step1X Best Of.
  : 草稿的图像批次；使用遮罩时为其局部特写。要让评审挑选，请连接到“Step1X 择优”的候选。
  ? The number of the draft to finish. At 0 nothing is finished, so that you can look at the drafts first.
  : 要完成的草稿编号。为 0 时不完成任何一张，方便你先看草稿。
  ? "Trades accuracy for speed. 'exact' computes every step, as the official code does. 'balanced' reuses some steps. 'fast' reuses more and mostly computes only the area that changes. 'turbo' is the quickest: it edits a small draft, and draws only what changed at full size. With the same seed, it can make a different edit from the other three."
  : 在精确度和速度之间取舍。exact 与官方代码一样计算每一步。balanced 复用部分步骤。fast 复用更多步骤，且主要只计算变化的区域。turbo 最快：先编辑一张小草稿，再只把改动的部分按完整尺寸绘制。即使种子相同，它的结果也可能与另外三种不同。
  ? Your image with the size and framing of the previews. Connect it to source on Step1X Best Of.
  : 与预览尺寸和取景相同的原图。连接到“Step1X 择优”的原图。
  ? Your instruction. Connect it to instruction on Step1X Best Of.
  : 你的指令。连接到“Step1X 择优”的指令。
  ? How strongly the model follows your instruction. Raise it if the edit is too weak, and lower it if the result looks overdone. The official setting is 6. At 1, the negative prompt is ignored and sampling takes half the time.
  : 模型遵循指令的程度。编辑太弱就调高，效果过头就调低。官方设置是 6。设为 1 时会忽略负面提示词，采样时间减半。
  ? 'The resolution that the model works at: about size x size pixels in all, in your image''s aspect ratio. The official setting is 1024. 512 and 768 are faster and need less VRAM, but give less detail.'
  : 模型工作的分辨率：总像素约为“尺寸 x 尺寸”，宽高比与你的图像相同。官方设置是 1024。512 和 768 更快、更省显存，但细节较少。
  ? How strongly the model follows your instruction. Raise it if the edit is too weak, and lower it if the result looks overdone. The official setting is 6. At 1, the negative prompt is ignored and sampling takes half the time. 0 uses the model's own setting.
  : 模型遵循指令的程度。编辑太弱就调高，效果过头就调低。官方设置是 6。设为 1 时会忽略负面提示词，采样时间减半。0 表示使用模型自己的设置。
  ? 'The resolution that the model works at: about size x size pixels in all, in your image''s aspect ratio. The official setting is 1024. 512 and 768 are faster and need less VRAM, but give less detail. 0 uses the model''s own setting.'
  : 模型工作的分辨率：总像素约为“尺寸 x 尺寸”，宽高比与你的图像相同。官方设置是 1024。512 和 768 更快、更省显存，但细节较少。0 表示使用模型自己的设置。
  ? The number of sampling steps. Fewer steps are faster, but the result is rougher. The official setting is 28, or up to 50 for v1.2. 0 uses the model's own setting.
  : 采样步数。步数越少越快，但结果越粗糙。官方设置为 28 步，v1.2 最多 50 步。0 表示使用模型自己的设置。
  ? Connect Step1X Load Judge. Without it, the text encoder is the judge. EditScore only gives scores, so with it the text encoder rewrites the instruction.
  : 连接“Step1X 加载评审模型”。不连接时由文本编码器担任评审。EditScore 只会打分，因此用它时由文本编码器改写指令。
  ? Edits your image with several seeds, and keeps the result that a judge scores highest. At speed turbo, the judge sees drafts, and only the best one is finished.
  : 用多个种子编辑图像，并保留评审模型打分最高的结果。速度为 turbo 时，评审模型看的是草稿，只有最好的一张会被完成。
  ? How many versions of the edit to make, using seed, seed + 1 and so on. At 1, nothing is scored.
  : 生成多少个版本，依次使用种子、种子 + 1，以此类推。设为 1 时不打分。
  ? What the model drew, before it was decoded. Turbo gives none.
  : 模型画出的、尚未解码的内容。Turbo 没有这项输出。
  ? Connect the VAE from Step1X Load VAE. It encodes each image once, and is not trained.
  : 连接来自“Step1X 加载 VAE”的 VAE。它只把每张图像编码一次，本身不参与训练。
  ? Gets your photo ready for any editing model, such as Qwen-Image-Edit or FLUX.2. It gives the photo, or the crop around your mask, at a size that the model takes. Step1X Restore puts the result back.
  : 为任意编辑模型（如 Qwen-Image-Edit 或 FLUX.2）准备照片。它按模型接受的尺寸输出整张照片或遮罩周围的裁剪区域。之后由 Step1X 还原把结果放回原图。
  ? The size that the editing model works at. Most are trained at 1, which is 1024 x 1024.
  : 编辑模型的工作尺寸。大多数模型按 1（即 1024 x 1024）训练。
  ? The width and the height are multiples of this, so that the model need not crop or scale the image again. 32 suits Qwen-Image-Edit and FLUX.2.
  : 宽和高都是此值的倍数，这样模型就不必再次裁剪或缩放图像。32 适用于 Qwen-Image-Edit 和 FLUX.2。
  ? Connect it to the editing model, with no scaling node in between.
  : 连接到编辑模型，中间不要加缩放节点。
  ? Your mask for this image, for a model that takes one. Without a mask, it is all white.
  : 与此图像对应的遮罩，供需要遮罩的模型使用。没有遮罩时为全白。
  ? Connect it to crop on Step1X Restore.
  : 连接到 Step1X 还原的裁剪信息。
  ? The width of the prepared image.
  : 准备好的图像的宽度。
  ? The height of the prepared image.
  : 准备好的图像的高度。
  ? Connect Step1X Prepare, if the editor got its image from there.
  : 如果编辑模型的图像来自 Step1X 准备，请连接该节点。
  ? Connect a mask to keep the edit only in the painted area. If you use Step1X Prepare, connect the mask there instead.
  : 连接遮罩后，只保留涂抹区域内的编辑。如果使用 Step1X 准备，请把遮罩连接到那里。
  ? Only redraw needs it. Connect the sampler's model.
  : 只有特写重绘需要它。连接采样器所用的模型。
  ? Only redraw needs it. Connect the text encoder.
  : 只有特写重绘需要它。连接文本编码器。
  ? Draws each changed part once more, in a close-up, so that a new object in a large photo is sharper. It takes a few more steps for each part, and has not been tried on the real weights.
  : 以特写方式把每处改动再绘制一次，让大照片中的新物体更清晰。每处需要多花几步，且尚未在真实权重上试过。
