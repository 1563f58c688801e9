# Chinese for the nodes, by the English that it translates. `tools/dev.py workflows` lists what is missing.
names:
  Step1X Load Model: Step1X 加载模型
  Step1X Load Encoder: Step1X 加载编码器
  Step1X Load VAE: Step1X 加载 VAE
  Step1X Download: Step1X 下载
  Step1X Encode Instruction: Step1X 编码指令
  Step1X Connector: Step1X 连接器
  Step1X Sampler: Step1X 采样器
  Step1X Guidance: Step1X 引导
  Step1X Scheduler: Step1X 调度器
  Step1X Decode: Step1X 解码
  Step1X Restore: Step1X 还原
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
  Step1X Measure: Step1X 测量
  Step1X Assess: Step1X 评估
  Step1X Train LoRA: Step1X 训练 LoRA
  MODEL: 模型
  CLIP: CLIP
  VAE: VAE
  LATENT: 潜空间
  SIGMAS: 噪声水平
  alpha: alpha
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
  samples: 样例
  save_every: 保存间隔
  sc: 语义一致性
  score: 分数
  seed: 种子
  size: 尺寸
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
texts:
  Loads Step1X-Edit v1.0, v1.1 or v1.2, and tells which it is from the file.: 加载 Step1X-Edit v1.0、v1.1 或 v1.2，并根据文件自动识别版本。
  ? A file in models/diffusion_models, or a folder there or in models/diffusers. 'mini' is a small test model that comes with this pack.
  : models/diffusion_models 中的文件，或该目录及 models/diffusers 中的文件夹。mini 是本插件自带的小型测试模型。
  How the weights are held. fp8 halves their size. 'auto' uses it when the card is too small for 16 bits.: 权重的存放精度。fp8 可使体积减半；显存放不下 16 位权重时，auto 会选用 fp8。
  The connector and the DiT.: 连接器和 DiT。
  Loads Qwen2.5-VL, which reads the picture and the instruction.: 加载用于理解图像和指令的 Qwen2.5-VL。
  ? "Qwen2.5-VL-7B as a file or folder in models/text_encoders. For v1.2, choose the model's own folder: it has a fine-tuned encoder."
  : models/text_encoders 中的 Qwen2.5-VL-7B 文件或文件夹。v1.2 请选择模型自己的文件夹，其中有微调过的编码器。
  How the weights are held. fp8 halves their size. 'auto' keeps them as in the file.: 权重的存放精度。fp8 可使体积减半；auto 保持文件原有精度。
  The encoder.: 编码器。
  Loads the Flux VAE, which Step1X-Edit uses, from a file or a diffusers folder.: 从文件或 diffusers 文件夹加载 Step1X-Edit 所用的 Flux VAE。
  ? Step1X-Edit's vae.safetensors or Flux's ae.safetensors in models/vae, or the model's own folder. 'mini' goes with the miniature.
  : models/vae 中 Step1X-Edit 的 vae.safetensors 或 Flux 的 ae.safetensors，或模型自己的文件夹。mini 配合小型测试模型使用。
  The VAE.: VAE。
  ? Downloads a release (about 42 GB) into ComfyUI's model folders. Files that are there are kept, and a cancelled download resumes.
  : 将一个版本（约 42 GB）下载到 ComfyUI 的模型目录。已有文件会保留，取消后可续传。
  The release to fetch, with its encoder, VAE and texts.: 要下载的版本，连同其编码器、VAE 和提示文本。
  For Step1X Load Model.: 连接到“Step1X 加载模型”。
  For Step1X Load Encoder.: 连接到“Step1X 加载编码器”。
  For Step1X Load VAE.: 连接到“Step1X 加载 VAE”。
  Shows the picture and the instruction to the encoder. Without a picture, text-to-image.: 把图像和指令交给编码器。不连接图像时为文生图。
  Read only for its release, which decides how the prompt is built.: 仅用于读取版本，版本决定提示的构造方式。
  Qwen2.5-VL, from Step1X Load Encoder or Load CLIP.: Qwen2.5-VL，来自“Step1X 加载编码器”或“加载 CLIP”。
  What to change, in English or Chinese. Put text to be written in "quotes".: 要修改的内容，中英文均可。需要写入画面的文字请加引号。
  What to steer away from. Empty is the publisher's default.: 希望避免的内容。留空即官方默认。
  ? The model works on about size x size pixels, in the picture's own shape. The publisher uses 512, 768 and 1024; smaller is faster.
  : 模型按原图比例、以约“尺寸 × 尺寸”的像素量工作。官方使用 512、768 和 1024；越小越快。
  The pictures to edit. Leave out for text-to-image.: 要编辑的图像。文生图时不连接。
  Edit only here. A crop around the mask gets the whole working size, so detail is kept.: 只编辑此区域。遮罩周围的裁剪区独占全部工作尺寸，因此能保留细节。
  How much the model sees on each side of the mask, in multiples of the mask's size. 100 is the whole picture.: 模型在遮罩每一侧能看到的范围，以遮罩大小的倍数计。100 表示整张图。
  Pixels added around the mask, for an edit that needs more room.: 遮罩向外扩展的像素数，用于需要更多空间的编辑。
  Pixels beyond the mask over which the edit fades out. Further out, none change.: 编辑在遮罩外渐隐的像素宽度。更远处完全不变。
  ? The publisher's v1.0 and v1.1 code takes the apostrophe in "dog's" for an opening quote, and spells the rest out letter by letter. Turn this on to read it as part of the word.
  : 官方 v1.0 和 v1.1 代码会把 dog's 中的撇号当作左引号，并把其后的内容逐字符拆开。开启后将撇号视为单词的一部分。
  "Text-to-image only: the picture's width, in multiples of 16. 0 takes it from size.": 仅用于文生图：图像宽度，为 16 的倍数。0 表示取自“尺寸”。
  "Text-to-image only: the picture's height, in multiples of 16. 0 takes it from size.": 仅用于文生图：图像高度，为 16 的倍数。0 表示取自“尺寸”。
  ? Replaces the text that the encoder reads first. The model was trained with the publisher's, which is used when this is empty.
  : 替换编码器最先读到的文本。模型是用官方文本训练的，留空时即使用官方文本。
  For Step1X Connector and Step1X Decode.: 连接到“Step1X 连接器”和“Step1X 解码”。
  As typed, for Step1X Score and Step1X Best Of.: 原样输出，供“Step1X 评分”和“Step1X 择优”使用。
  Lays out the encoded instruction and the picture's latent for any sampler.: 整理编码后的指令和图像潜空间，供任意采样器使用。
  The model that will be sampled.: 将用于采样的模型。
  From Step1X Encode Instruction.: 来自“Step1X 编码指令”。
  Encodes the picture that the model looks at.: 用于编码模型所参考的图像。
  The instruction, with the picture.: 指令及图像。
  The negative prompt, with the picture.: 负面提示及图像。
  The picture at the working size.: 工作尺寸下的图像。
  Makes the edit with the publisher's schedule and guidance.: 按官方的噪声调度和引导方式进行编辑。
  The model, after any LoRAs.: 模型（如有 LoRA，接在其后）。
  From Step1X Connector.: 来自“Step1X 连接器”。
  The same seed gives the same edit. Try another if the edit misses.: 相同种子得到相同结果。效果不佳时可换一个。
  The publisher uses 28, and up to 50 for v1.2.: 官方使用 28 步，v1.2 最多 50 步。
  How strongly to follow the instruction. 1 skips the negative pass and halves the time.: 遵循指令的强度。设为 1 会跳过负面分支，耗时减半。
  1 draws the edit from noise, as the publisher does. Less starts from the picture and changes less.: 1 表示与官方一样从纯噪声生成。调低则从原图出发，改动更小。
  ? exact is the publisher's result. balanced reuses some steps. fast reuses more, and computes mostly the part that changes; it may miss a very small or faint edit.
  : exact 与官方结果一致。balanced 复用部分步骤。fast 复用更多，且主要计算变化区域，可能漏掉很小或很轻微的编辑。
  Makes a batch of this many edits, with seed, seed + 1 and so on, for Step1X Best Of.: 依次用种子、种子 + 1……生成这么多个结果，供“Step1X 择优”使用。
  For Step1X Decode.: 连接到“Step1X 解码”。
  Gives stock samplers the release's damped guidance. Step1X Sampler already has it.: 让原生采样器使用该版本的衰减引导。“Step1X 采样器”已内置。
  A Step1X-Edit model.: Step1X-Edit 模型。
  For CFG Guider or KSampler.: 连接到 CFG 引导器或 K 采样器。
  The publisher's noise schedule, for Sampler Custom Advanced with the euler sampler.: 官方的噪声调度，配合高级自定义采样器和 euler 使用。
  The latent to be sampled. The schedule depends on its size.: 待采样的潜空间。调度取决于它的大小。
  The noise level at each step.: 每一步的噪声水平。
  Decodes the edit and puts what changed into the source, at the source's full resolution.: 解码编辑结果，并按原图的完整分辨率只把改动部分合入原图。
  From the sampler.: 来自采样器。
  The VAE that Step1X Connector used.: “Step1X 连接器”所用的 VAE。
  From Step1X Encode Instruction. It holds the source and the mask.: 来自“Step1X 编码指令”，其中包含原图和遮罩。
  ? local keeps what changed and takes the rest from the source. whole keeps all of the edit, for a style or tone. auto decides, and says which. off is the editor's raw result.
  : local 保留改动部分，其余取自原图。whole 保留整张结果，适合风格或色调编辑。auto 自动判断并告知。off 为编辑模型的原始输出。
  The edited picture, at the source's size.: 编辑后的图像，与原图同尺寸。
  Where this is 0, the picture is exactly the source.: 值为 0 之处与原图完全一致。
  "For any editor's result: undoes its drift and colour cast, and keeps only what it changed.": 适用于任何编辑模型的结果：纠正偏移和色偏，只保留真正的改动。
  The picture before the edit.: 编辑前的图像。
  The editor's result, at any resolution.: 编辑模型的结果，分辨率不限。
  A folder's pictures as a list, in name order and upright, each with its instruction.: 按名称顺序以列表加载文件夹中的图像，自动摆正，并附上各自的指令。
  A folder in ComfyUI's input folder.: ComfyUI input 目录中的文件夹。
  For every picture. If empty, each is read from a .txt file of the picture's name.: 用于所有图像。留空则从与图像同名的 .txt 文件读取。
  Each at its own size.: 各自保持原尺寸。
  One for each picture.: 每张图像一条。
  For Save Image's prefix.: 可用作“保存图像”的文件名前缀。
  Gives each picture of a batch or list its own instruction.: 为批次或列表中的每张图像配上各自的指令。
  A batch or a list. A single picture gets every instruction.: 批次或列表。若只有一张图像，则对它使用每一条指令。
  One on each line, in the pictures' order.: 每行一条，顺序与图像一致。
  The pictures, as a list.: 图像列表。
  "A vision-language model that scores edits: on this machine, or at an endpoint you have named.": 为编辑打分的视觉语言模型：可在本机运行，也可以是你配置的接口。
  ? A folder in models/judges (see Step1X Download Judge), or a name in user/__step1x_edit/judges.yaml. Pictures are sent to an endpoint that you choose here.
  : models/judges 中的文件夹（见“Step1X 下载评审模型”），或 user/__step1x_edit/judges.yaml 中的名称。若选择接口，图像会发送到该接口。
  For the scoring nodes.: 连接到评分类节点。
  ? Lets the loaded encoder judge, with no second copy of it. v1.2's was tuned to think and reflect. The stock Qwen2.5-VL-7B of v1.0 and v1.1 is a weak judge.
  : 直接用已加载的编码器评审，无需再加载一份。v1.2 的编码器针对思考和反思微调过；v1.0 和 v1.1 所用的原版 Qwen2.5-VL-7B 评审能力较弱。
  From Step1X Load Encoder.: 来自“Step1X 加载编码器”。
  Downloads a local judge into models/judges. A cancelled download resumes.: 将本地评审模型下载到 models/judges。取消后可续传。
  ? EditScore's 4B (about 9 GB) is recommended; its 7B is about 17 GB. SmolVLM (0.5 GB) cannot score, but can answer Step1X Ask.
  : 推荐 EditScore 4B（约 9 GB），7B 约 17 GB。SmolVLM（0.5 GB）不能打分，但可用于“Step1X 提问”。
  For Step1X Load Judge.: 连接到“Step1X 加载评审模型”。
  Scores any editor's result from 0 to 10, with VIEScore as GEdit-Bench does.: 按 GEdit-Bench 的做法，用 VIEScore 为任何编辑模型的结果打 0 到 10 分。
  From Step1X Load Judge or Step1X Encoder As Judge.: 来自“Step1X 加载评审模型”或“Step1X 用编码器评审”。
  "The edited picture, or a batch: each gets its own scores.": 编辑后的图像；若为批次，则逐张打分。
  What the editor was asked to do.: 交给编辑模型的指令。
  ? "published uses the papers' own prompts, fetched once. builtin is this pack's wording: it works offline, and its scores do not compare with the papers'."
  : published 使用论文原有的提示，只需下载一次。builtin 是本插件自己的措辞，可离线使用，但分数不能与论文对比。
  Asks this many times and averages. EditScore agrees with people notably more at 4.: 评分这么多次后取平均。设为 4 时，EditScore 与人工判断的一致性明显更高。
  "Semantic consistency: the lower of following the instruction and leaving the rest alone.": 语义一致性：“遵循指令”和“保持其余不变”两项中的较低者。
  "Perceptual quality: the lower of naturalness and freedom from artefacts.": 感知质量：“自然程度”和“无瑕疵”两项中的较低者。
  The square root of sc times pq.: 语义一致性与感知质量之积的平方根。
  The judge's reasons.: 评审模型给出的理由。
  All of it as JSON, with the judge, rubric and raw replies.: JSON 格式的完整结果，含评审模型、评分标准和原始回复。
  Asks a judge a yes-or-no question about a picture. Even a very small judge can do this.: 就图像向评审模型提一个是非题。很小的模型也能胜任。
  "The picture, or a batch: each gets its own answer.": 图像；若为批次，则逐张作答。
  Such as "Is there a lamp post?": 例如“图中有路灯吗？”
  Of yes, from 0 to 1.: 回答“是”的概率，0 到 1。
  Whether yes is the likelier.: “是”的可能性是否更大。
  Scores several tries of one edit and ranks them. An unchanged or broken one never wins.: 为同一编辑的多次尝试打分并排序。未改动或已损坏的结果不会胜出。
  A batch of results. Set tries on Step1X Sampler to make one.: 一批结果。可通过“Step1X 采样器”的尝试次数生成。
  The winner.: 胜出的结果。
  All the candidates, best first.: 全部候选，从优到劣排列。
  The winner's place in the batch. Add it to the seed.: 胜出者在批次中的序号。加到种子上即得它的种子。
  The winner's overall score.: 胜出者的总分。
  Rewrites an abstract instruction, such as "a week later", as concrete changes to the picture.: 把“一周之后”这类抽象指令改写成对图像的具体修改。
  The picture to edit.: 要编辑的图像。
  What you want, in English or Chinese. It may be vague.: 你想要的效果，中英文均可，可以比较笼统。
  Another seed gives another wording.: 换一个种子会得到另一种表述。
  For Step1X Encode Instruction.: 连接到“Step1X 编码指令”。
  Edits, judges the result, and then accepts it, refines it or starts again. Returns the best.: 编辑并评审结果，随后接受、继续修改或重来，最后返回最佳结果。
  From Step1X Load Encoder. It also judges, unless a judge is connected.: 来自“Step1X 加载编码器”。未连接评审模型时也由它评审。
  First rewrite the instruction as concrete changes.: 先把指令改写成具体的修改。
  The most edits to make. The publisher finds little gain past 3.: 最多编辑几轮。官方发现超过 3 轮后收益很小。
  For the first round; each later round adds 1.: 第一轮的种子，之后每轮加 1。
  Thinks and judges in the encoder's place.: 代替编码器进行思考和评审。
  Edit only here.: 只编辑此区域。
  The round with the highest score.: 得分最高的一轮。
  Every round's picture, in order.: 按顺序排列的每一轮图像。
  What was asked, seen and decided, as JSON.: JSON 格式的指令、观察和决定。
  Metrics without a judge, as HumanEdit and I2EBench have them, and what an edit disturbed.: 无需评审模型的指标（与 HumanEdit 和 I2EBench 一致），以及编辑造成的扰动。
  "The edited picture, or a batch: each gets its own numbers.": 编辑后的图像；若为批次，则逐张测量。
  The right answer. Without it, the source is the reference.: 标准答案。不连接时以原图为参照。
  Where the edit belongs.: 应当被编辑的区域。
  Describes the wanted picture or style. Not the instruction.: 对目标图像或风格的描述，不是指令。
  ? For clip_i, clip_t and style. The benchmarks use clip-vit-base-patch32, which is downloaded at first use. Folders in models/metrics are listed too.
  : 用于 CLIP-I、CLIP-T 和风格分。基准测试使用 clip-vit-base-patch32，首次使用时自动下载。models/metrics 中的文件夹也会列出。
  For dino. The benchmarks use dino-vits16, which is downloaded at first use. Folders in models/metrics are listed too.: 用于 DINO。基准测试使用 dino-vits16，首次使用时自动下载。models/metrics 中的文件夹也会列出。
  Mean absolute difference from the reference, 0 to 1. Lower is closer.: 与参照图的平均绝对误差，0 到 1，越低越接近。
  Mean squared difference from the reference. Lower is closer.: 与参照图的均方误差，越低越接近。
  In decibels, against the reference. Infinite for equal pictures.: 相对参照图的分贝值。两图相同时为无穷大。
  Structural similarity to the reference, as I2EBench has it. 1 is equal.: 与参照图的结构相似度，算法同 I2EBench。1 表示相同。
  How far the content moved from the source, on average, in pixels.: 内容相对原图的平均位移，单位为像素。
  How far the colours moved outside the changed region, in levels out of 255.: 改动区域之外的颜色偏移，以 255 级计。
  The share of the source that was changed, beyond drift and cast.: 扣除偏移和色偏后，原图中被改动部分的占比。
  SSIM to the source outside the mask. Needs a mask.: 遮罩之外与原图的 SSIM。需要遮罩。
  Cosine of CLIP's embeddings of the result and the reference. Needs a CLIP model.: 结果与参照图的 CLIP 特征余弦相似度。需要 CLIP 模型。
  Cosine of DINO's embeddings of the result and the reference. Needs a DINO model.: 结果与参照图的 DINO 特征余弦相似度。需要 DINO 模型。
  Cosine of CLIP's embeddings of the result and the caption. Needs a CLIP model and a caption.: 结果与描述的 CLIP 特征余弦相似度。需要 CLIP 模型和描述。
  I2EBench's style score, which is 100 times clip_t. Needs a CLIP model and a caption.: I2EBench 的风格分，即 CLIP-T 的 100 倍。需要 CLIP 模型和描述。
  All that could be measured, as JSON.: JSON 格式的全部可测指标。
  Scores edits with a small model that `step1x agree --train` has fitted to people's ratings.: 用 `step1x agree --train` 按人工评分训练出的小模型为编辑打分。
  A file in models/assessors.: models/assessors 中的文件。
  "The edited picture, or a batch: each gets its own score.": 编辑后的图像；若为批次，则逐张打分。
  On the scale it was trained on.: 量纲与训练所用的评分相同。
  The results, highest score first.: 按分数从高到低排列的结果。
  ? Teaches the model an edit from (source, instruction, target) triplets. It saves the LoRA in output/loras, and resumes after a Cancel or a crash.
  : 用（原图、指令、目标图）三元组教会模型一种编辑。LoRA 保存在 output/loras，取消或崩溃后可继续训练。
  In fp8, it needs the least memory.: 使用 fp8 时占用内存最少。
  Reads each instruction once.: 每条指令只编码一次。
  Encodes each picture once.: 每张图像只编码一次。
  A folder in ComfyUI's input folder, from `step1x dataset` or with a metadata.json.: ComfyUI input 目录中的文件夹，由 `step1x dataset` 生成或含有 metadata.json。
  The LoRA's file name. The same name resumes.: LoRA 的文件名。名称相同则继续之前的训练。
  Raise it and run again to go on from where it ended.: 调高后再次运行，即可接着上次继续。
  How much it can learn. The file is about 10 MB for each.: 决定能学到多少。秩每增加 1，文件约增大 10 MB。
  Its effect is scaled by alpha / rank.: 效果按 alpha / 秩 缩放。
  Constant, after 20 steps of warming up.: 预热 20 步后保持不变。
  It learns on about size x size pixels. Train at the size at which you will edit.: 以约“尺寸 × 尺寸”的像素量训练。请与之后编辑时的尺寸一致。
  Triplets in each step. More needs more memory.: 每步使用的三元组数量。越多越占显存。
  Keep it, to resume.: 继续训练时请保持不变。
  Which instructions to use.: 使用哪种语言的指令。
  Steps between the saves from which it can resume.: 每隔多少步保存一次，以便继续训练。
  Steps between sample edits; 0 for only at the end.: 每隔多少步生成一次样例；0 表示只在结束时生成。
  The model with the LoRA.: 已加载该 LoRA 的模型。
  The loss plot.: 损失曲线。
  A few of the triplets, with what it makes of them.: 几组三元组及模型的编辑结果。
