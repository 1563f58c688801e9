# The notes and titles in the templates, in English and Chinese. `templates.py` says which template shows which.
titles:
  Read me: 说明
  Load a photo: 加载照片
  Say what to change: 写下要改什么
  Choose a folder and say what to change: 选择文件夹，写下要改什么
  Read the images: 读取图像
  Result: 结果
  Make the edit: 生成编辑
  Name the object: 写出物体名称
  Add room: 扩大画布
  Choose a LoRA: 选择 LoRA
  First edit: 第一次编辑
  Second edit: 第二次编辑
  Set up the sampler: 设置采样器
  Load the original and the edit: 加载原图和编辑结果
  Restore: 还原
  Score the edit: 为编辑评分
  Measure the difference: 测量差异
  Rank the four tries: 为四次尝试排名
  Edit, review and try again: 编辑、检查并重试
  Make four drafts: 生成四张草稿
  Finish one draft: 完成一张草稿
  Train the LoRA: 训练 LoRA
  Check the progress: 查看进度
  Retouch: 修图
  Save: 保存
retouch:
  en: "**Open a photo, type an instruction in the panel, and press Edit.** Keep the result or try again, and go on with the next instruction. When you are done, click **Run** to save the picture. For a file with layers, set **format** to psd or ora."
  zh: "**打开照片，在面板中输入指令，然后点击“编辑”。** 保留结果或再试一次，再继续下一条指令。完成后点击“运行”保存图像。需要带图层的文件时，把“格式”设为 psd 或 ora。"
first_run:
  en: If the model's files are missing, the first run shows their size and folder, and asks before it downloads them. Then it goes on by itself.
  zh: 如果缺少模型文件，第一次运行会显示文件大小和保存位置，经你同意后才下载，下载完自动继续。
edit:
  en: "**Load a photo, say what to change, and click Run.** To change only one area, press **Paint a mask** first. If you do not like the result, try another seed."
  zh: "**加载照片，写下要改什么，然后点击运行。** 只想改某个区域时，先点击“涂抹遮罩”。对结果不满意时，可以换一个种子。"
miniature:
  en: |
    **Click Run to test your install.** This workflow uses a tiny test model that needs no download. It is not Step1X-Edit, and it only understands these instructions: {}. For a real edit, set **release** to v1.1.
  zh: |
    **点击运行即可检查安装。** 此工作流使用无需下载的小型测试模型。它不是 Step1X-Edit，只懂这些指令：{}。要做真正的编辑，请把“版本”设为 v1.1。
mask:
  en: "**Only the painted area is edited.** In the example, the spoon is already painted. For your own, press **Open a photo** and then **Paint a mask**, and paint over the object."
  zh: "**只编辑涂抹过的区域。** 示例中的勺子已经涂好。使用自己的照片时，先点击“打开照片”，再点击“涂抹遮罩”，涂抹要编辑的物体。"
select:
  en: "**Name the object in English, such as spoon.** SAM 3.1 finds it, and only that area and any mask that you paint are edited. If nothing is found, the run stops: use other words, or lower **threshold**. SAM 3.1 is a separate download, under Meta's own licence."
  zh: "**用英文写出物体的名称，例如 spoon。** SAM 3.1 会找到它，只有该区域和你涂抹的遮罩会被编辑。如果没有找到，运行会停止：请换个说法或降低阈值。SAM 3.1 需要另行下载，适用 Meta 自己的许可证。"
extend:
  en: "**Choose how many pixels to add on each side.** The model draws in the new area and in any mask that you paint. The rest of your photo stays as it is, apart from a narrow seam. Step1X-Edit was not trained for this, so narrow borders are likely to work best."
  zh: "**设定每一边要增加多少像素。** 模型只在新增区域和你涂抹的遮罩内作画；除了一条很窄的接缝，照片的其余部分保持不变。Step1X-Edit 没有专门针对扩图训练，边缘越窄，效果可能越好。"
lora:
  en: "**Put a LoRA for Step1X-Edit in `models/loras`, press R, and choose it.** Word the instruction as the LoRA's author recommends. For a second LoRA, add another **Step1X Load LoRA** after the first."
  zh: "**把 Step1X-Edit 的 LoRA 放进 models/loras，按 R，然后选中它。** 请按 LoRA 作者建议的写法填写指令。要叠加第二个 LoRA，在后面再接一个“Step1X 加载 LoRA”。"
photo:
  en: "**Your photo comes back in its own format, with its name, 16 bits, colour profile and safe metadata.** To fade the edit, lower **strength** and click Run again. That does not sample again."
  zh: "**照片会保留原来的格式、文件名、16 位色深、色彩配置文件和安全的元数据。** 要减弱效果，调低“强度”再运行即可，不会重新采样。"
drafts:
  en: "**Click Run to see four quick drafts.** Then set **pick** to the number of the one that you like, and click Run again. Only that draft is taken to full size. For four new drafts, set **pick** back to 0 and add 4 to the seed."
  zh: "**点击运行，先看四张快速草稿。** 把“选择”设为你喜欢的那张的编号，再运行一次，只有这张草稿会完成到原尺寸。想再看四张新草稿，请把“选择”改回 0，并把种子加 4。"
best_draft:
  en: "**A judge ranks four quick drafts, and only the best is taken to full size.** If you prefer another, set **pick** to its number and click Run again."
  zh: "**评审为四张快速草稿排名，只有最好的一张会完成到原尺寸。** 如果你更喜欢另一张，请把“选择”设为它的编号，再运行一次。"
chain:
  en: "**Two edits, one after the other.** Each keeps only the part that it changed, so the rest of the image loses no quality. A mask that you paint applies to the first edit."
  zh: "**先后进行两次编辑。** 每次只保留改动的部分，图像的其余部分不会损失画质。你涂抹的遮罩作用于第一次编辑。"
folder:
  en: "**Put your images in a new folder inside ComfyUI's `input` folder, and press R.** Then choose that folder in **Step1X Load Folder**, and type the instruction there. An image with a text file of the same name gets that instruction instead."
  zh: "**把图像放进 ComfyUI 的 input 文件夹下的一个新文件夹，然后按 R。** 在“Step1X 加载文件夹”中选择它，并在那里填写指令。有同名文本文件的图像则使用该文件中的指令。"
four_nodes:
  en: "**The four stages of Step1X Edit Image, as separate nodes.** They give the same result, and let you put other nodes in between."
  zh: "**把“Step1X 编辑图像”的四个阶段拆成单独的节点。** 结果相同，还可以在中间插入其他节点。"
stock:
  en: |
    **This workflow samples with ComfyUI's own nodes.** **VAE Decode** gives an image at the model's working size. Replace it with **Step1X Decode** to keep your original's resolution.

    Once you have the files, **Load Diffusion Model**, **Load CLIP** (type qwen\_image) and **Load VAE** can take the place of **Step1X Load Release**.
  zh: |
    **此工作流使用 ComfyUI 自带的节点采样。** “VAE 解码”输出的是模型工作尺寸的图像；换成“Step1X 解码”即可保留原图分辨率。

    有了模型文件之后，也可以用自带的扩散模型、CLIP（类型 qwen\_image）和 VAE 加载器代替“Step1X 加载版本”。
restore:
  en: "**Load your original, and the result of any editor.** You get the edit at the original's resolution, with everything else taken from the original. This needs no model. The example edit was made by a script, with the faults that editors have."
  zh: "**加载原图和任意编辑器的结果。** 你会得到原图分辨率的编辑结果，其余部分全部取自原图。不需要任何模型。示例中的编辑结果由脚本生成，模仿了编辑器常见的缺陷。"
qwen:
  en: "**Edit with Qwen-Image-Edit 2511, and keep your photo at its full size.**"
  zh: "**用 Qwen-Image-Edit 2511 编辑，同时保留照片的完整尺寸。**"
klein:
  en: "**Edit with FLUX.2 klein, and keep your photo at its full size.**"
  zh: "**用 FLUX.2 klein 编辑，同时保留照片的完整尺寸。**"
other_editor:
  en: Load a photo, say what to change, and click Run. To change only one area, press **Paint a mask** first. ComfyUI offers the three model files if they are missing. This template has not been run on that model's weights.
  zh: 加载照片，写下要改什么，然后点击运行。只想改一个区域，就先按**绘制遮罩**。如果缺少三个模型文件，ComfyUI 会提示下载。此模板尚未用该模型的权重运行过。
judge:
  en: |
    **The judge** is the model that scores the edits. This workflow uses EditScore 4B, about 9 GB. If you do not have it, you are asked whether to download it.

    To use GPT-4.1, vLLM, Ollama or LM Studio instead, add its API address to `user/__step1x_edit/judges.yaml`. The pack's `docs/scoring.md` shows how.
  zh: |
    **评审模型** 负责给编辑结果打分。此工作流使用 EditScore 4B，约 9 GB；如果还没有，会先询问是否下载。

    要改用 GPT-4.1、vLLM、Ollama 或 LM Studio，请把 API 地址写入 `user/__step1x_edit/judges.yaml` 文件，方法见 docs/scoring.md。
reflect:
  en: "**The text encoder of v1.2 rewrites your instruction and reviews each result.** To use another model for that, connect **Step1X Load Judge** to the judge input."
  zh: "**v1.2 的文本编码器会改写你的指令，并检查每一次的结果。** 要改用其他模型，请把“Step1X 加载评审模型”连到评审模型输入。"
train:
  en: |
    **The example dataset has only three pairs, to show the layout.** Make your own in a terminal, with `step1x dataset make ... -o ComfyUI/input/my_dataset`. Then press R, choose it, type a new **name**, and click Run.

    The LoRA is saved in `output/loras`, where **Step1X Load LoRA** finds it. If training stops early, click Run again to resume.
  zh: |
    **示例数据集只有三对图像，仅用于展示格式。** 请在终端用 `step1x dataset make ... -o ComfyUI/input/my_dataset` 制作自己的数据集，然后按 R、选中它、填写一个新名称并运行。

    LoRA 保存在 output/loras，“Step1X 加载 LoRA”可以直接找到。训练中断后，再次运行即可继续。
