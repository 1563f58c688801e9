too_many_edits: 这张照片已有 {limit} 次编辑，达到上限。请删除一些，或保存图像后用那个文件继续。
too_many_tries: 已有 {limit} 个候选结果，达到上限。请保留一个，或舍弃一些。
too_many_strokes: 笔画太多，无法一次算完。请清除区域，再用更大的画笔涂抹。
edit_is_gone: 那次编辑已不存在。它已被删除或撤销，也许是在另一个标签页中。
outdated: “{instruction}”是画在刚被改动的内容之上的，仍显示着原来的样子。请重新做那次编辑。
not_a_work: "{folder} 中没有 {file}，所以它不是修图工作的文件夹。请检查路径。"
folder_in_use: "{folder} 中有其他文件，或是另一张照片的修图工作。请选择一个空文件夹。"
newer_format: "{folder} 是由更新版本的节点包保存的。请更新节点包后再打开。"
damaged: "无法读取 {folder} 中的修图工作（{cause}）。没有改动任何内容。请从备份恢复该文件夹，或把它移走后重新开始。"
photo_changed: "{file} 在修图过程中被替换了。请重新打开照片。"
needs_load_photo: Step1X 修图需要照片本身的文件。请在 Step1X 加载照片中打开照片，并连接该节点的 photo 输出。
needs_models: 要进行编辑，请连接 Step1X 加载版本的 model、clip 和 vae。
bad_panel: 无法读取此工作流中涂抹的区域。请在面板中点击“清除区域”，再重新涂抹。
brushed_outside: 涂抹的区域在这张照片之外。请在面板中点击“清除区域”，再重新涂抹。
bad_request: 服务器无法理解面板的请求（{cause}）。请刷新页面。
has_a_try: 图像中包含面板正在显示的候选结果，你还没有保留它。
has_the_original: 分层文件中含有原始照片，包括你从中去除的所有内容。如果这些内容不能被看到，请分享合并后的文件。
deep_ora: 图层为 16 位，但 Krita 会以 8 位 sRGB 打开 OpenRaster。要在 Krita 中保留位深，请保存为 PSD。
layers_lack_transparency: 有一次编辑改变了照片的透明度，而图层做不到这一点，所以那里的图层合并后与结果不同。请另存一份 PNG 或 TIFF。
too_large_for_psd: PSD 文件的宽或高不能超过 30,000 像素，大小不能超过 2 GB。请改存为 ora。
one_layer: 图像经过了其他节点，所以与照片不同的部分合为一个图层。要让每次编辑各占一个图层，请直接连接 Step1X 修图。
other_size: 图像的尺寸与照片不同，所以文件中只有该图像一个图层。
was_tried: 这条指令、区域和种子之前已经试过，因此没有生成新的尝试。仍要生成时，请点击面板中的“编辑”。
mask_is_used: 此次编辑的区域来自遮罩输入，例如你在“Step1X 加载照片”中涂抹的遮罩。
mask_is_unused: 使用的是你在面板中涂抹的区域，而不是遮罩输入。
paint_is_ignored: “Step1X 修图”不会使用你在遮罩编辑器中画的颜色。要用它们编辑，请使用“Step1X 编辑图像”。
