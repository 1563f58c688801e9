# Sizes and masks
empty_image: 图像是空的（{size[0]} x {size[1]}）。请使用至少有一个像素的图像。
too_large: 图像有 {megapixels:.0f} 百万像素（{size[0]} x {size[1]}），上限为 {limit} 百万像素。请缩小或裁剪。
too_narrow: 图像为 {size[0]} x {size[1]}，长宽比超过了 {limit}:1 的上限。请裁剪，或分段编辑。
pair_too_small: 这对图像中有一张的边长不足 {limit} 像素。请使用更大的图像。
pair_of_two_shapes: 原图为 {source[0]} x {source[1]}，目标图为 {target[0]} x {target[1]}，两者不匹配。请以相同的方式裁剪或旋转它们。
mask_stretched: 遮罩为 {mask[0]} x {mask[1]}，图像为 {image[0]} x {image[1]}，因此已把遮罩拉伸到图像大小。请检查编辑的位置是否正确。
mask_of_another_shape: 遮罩 {file} 为 {mask[0]} x {mask[1]}，图像为 {image[0]} x {image[1]}，宽高比不同。请直接在图像上涂抹遮罩，不要裁剪或旋转。
empty_mask_file: 遮罩 {file} 是空的。请在黑色背景上把区域涂白，或把该区域擦成透明。
blackened: 图像在涂抹遮罩的地方是黑色的，模型看不到那里原有的内容。某些版本的遮罩编辑器会造成这种情况。请用“Step1X 加载照片”加载，它会从原始文件中取回这些像素。

# Why a photo cannot be read
cannot_read: 无法读取 {file}。{reason}
system_error: "{error}。请检查路径。"
damaged: 文件已损坏（{cause}）。请重新保存或复制。
bad_header: 文件头无法读取
unsupported_format: 它不是受支持格式（JPEG、PNG、WebP、TIFF、HEIC、AVIF、GIF、BMP 或相机 RAW）的图像。请转换为 PNG 或 TIFF。
file_too_large: 文件有 {size:.1f} GB，上限为 {limit} GB。请拼合它的图层。
over_pixel_limit: 它超过了 {limit} 百万像素的上限。请缩小或裁剪。
no_room: "编辑 {megapixels:.0f} 百万像素约需 {needed:.1f} GB 内存，而最多只能腾出 {room:.1f} GB。请关闭其他程序，或裁剪、缩小照片。"
no_ram: 内存不足。请关闭其他程序，或缩小图像。
several_pictures: 它是动画或包含多页。请把要编辑的那一帧或那一页另存为单独的文件。
old_pillow: 此版本的 Pillow 无法读取 {format}。请更新 Pillow，或把图像转换为 PNG。
damaged_profile: 它的色彩配置文件已损坏（{error}）。请把图像转换为 sRGB。
unsupported_colour_space: 不支持它的色彩空间（CICP {primaries}/{curve}）。请导出为 sRGB 或 Display P3。
hdr_curve: 它是 HDR 图像（{curve}），模型无法编辑。请导出为带增益图的 JPEG，或导出为 SDR。
video_levels: 它使用视频色阶，黑色为 16。请以全范围色阶导出。
raw_unreadable: 这个 RAW 文件已损坏，或属于 LibRaw 无法处理的类型。请重新复制、更新 rawpy，或用你的 RAW 转换软件导出为 16 位 TIFF。
raw_blank: 这个 RAW 文件已损坏，或经 LibRaw 处理后是一片空白。请重新复制、更新 rawpy，或用你的 RAW 转换软件导出为 16 位 TIFF。
unsupported_tiff: 不支持这个 TIFF 的颜色模式（{colours}）。请另存为普通的 8 位或 16 位 RGB 图像。
deep_lab: 16 位 Lab
unknown_colours: 未知
unknown_white: 它的像素是 {numbers}，范围从 {low:g} 到 {high:g}，无法确定白色的值。请另存为普通的 8 位或 16 位 RGB 图像。
floats: "{bits} 位浮点数"
integers: "{bits} 位整数"

# What a missing package is needed for
reading_format: 这是 {format} 文件，读取它
reading_deep_avif: 这是 {bits} 位的 AVIF，读取它
developing_raw: 这是相机的 RAW 文件，处理它
writing: 写入 {file} 时

# How a photo was read
converted: 已从 {space} 转换为 sRGB。
converted_from_grey: 已从灰度转换为 sRGB。
kept_in_8_bits: 色深保留为 8 位。
guessed_white: 它的像素是 {numbers}，读取时以 {white} 为白色，色深保留为 16 位。
developed: 已按相机的白平衡从 RAW 转换为 16 位 sRGB。
developed_without_balance: 已按 LibRaw 的默认白平衡从 RAW 转换为 16 位 sRGB。
main_image_used: 它包含 {count} 张图像，使用的是主图像。
unreadable_gain_map: 无法读取它的 HDR 增益图，因此结果不是 HDR。如需保留 HDR，请先把它导出为 HDR JPEG。
profile_ignored: 它的色彩配置文件已损坏，因此按 sRGB 读取，结果将不带配置文件。
read_as_source: 它没有色彩配置文件，已按原图的配置文件读取。如果颜色不对，请加上 --edit-profile srgb。
read_as_srgb: 它没有色彩配置文件，已按 sRGB 读取。如果颜色不对，请加上 --edit-profile source。

# Saving
unknown_suffix: 无法写入 {file}。文件名须以下列之一结尾：{suffixes}。
unfit_format: 无法写入 {file}：{reason}。请使用 .png。
saved_as_png: "{file} 已改存为 PNG，因为{reason}。"
jpeg_is_opaque: 图像有透明区域，而 JPEG 不支持透明
too_long_for: 图像的边长超过了 {format} 的上限
not_hdr: 结果不是 HDR，因为 {format} 无法保存照片的增益图。如需保留，请存为 JPEG。
saved_in_8_bits: 已存为 8 位，因为 {format} 无法保存 16 位。如需保留，请使用 PNG 或 TIFF。
texts_left_out: 已去掉 {format} 无法保存的文本字段（{names:.100}）。如需全部保留，请使用 PNG。
iptc_left_out: 已去掉 {format} 无法保存的 IPTC 数据。如需全部保留，请使用 PNG。
workflow_too_large: 已去掉工作流，因为 JPEG 容纳不下。如需全部保留，请使用 PNG。
block_too_large: 已去掉 {block} 数据（超过 64 KB），因为 JPEG 容纳不下。如需全部保留，请使用 PNG。
xmp_too_large: 已去掉 XMP 字段 {field}（XMP 总计超过 64 KB），因为 JPEG 容纳不下。如需全部保留，请使用 PNG。
saved: 已把 {file} 保存到 {folder} 文件夹。
foreign_layer: 图层与这张图像和照片不对应。请从同一个节点连接图像和图层。
bad_subfolder: “子文件夹”为 {subfolder!r:.60}。请填写输出文件夹内的一个简短名称，例如 edits。

# Folders and lists
no_images: "{folder} 中没有图像。子文件夹不会被搜索，请指定图像所在的文件夹。"
no_images_under: "{folder} 及其子文件夹中都没有图像。请检查路径。"
too_many_images: "{folder} 中的图像超过了 {limit:,} 张的上限。请拆分文件夹。"
ignored_file: 已忽略 1 个不是图像的文件（{name}）。
ignored_files: 已忽略 {count} 个不是图像的文件（{names}）。
no_instruction_file: 没有给出指令，图像旁边也没有 {stem}.txt。请提供其中之一。
all_own_instructions: 每张图像都有自己的 .txt 指令，因此没有使用共用指令。
some_own_instructions: 有 {count} 张图像（共 {total} 张）使用各自 .txt 文件里的指令（{names}）。其余图像使用共用指令。
no_input_folder: ComfyUI 的 input 文件夹中没有文件夹 {folder!r}。请把它放进去，然后按 R。
link_leads_out: "{file} 是指向 ComfyUI 的 input 文件夹之外的链接。请把文件复制进来。"
skipped: 已跳过 {file}。
none_usable: "{folder} 中没有可用的图像。"
folder_too_large: 文件夹超过了本节点 {images} 张图像或 {megapixels} 百万像素的上限。请拆分文件夹，或使用每次只加载几张的 `step1x edit` 命令。
unpaired_lines: 有 {images} 张图像，却有 {lines} 条指令。请为每张图像写一行，最多 {limit} 行。
too_many_lines: 结果总计将超过 {limit} 百万像素的上限。请减少行数。

# Loaders and the mask editor
no_input_file: ComfyUI 的 input 文件夹中没有文件 {file!r}。请上传它，或另选一个。
name_leads_out: "{file!r} 指向 ComfyUI 的文件夹之外。请上传该文件，或把它复制到 input 文件夹。"
only_a_preview: 这只是 TIFF 结果的小预览图。请从输出文件夹打开那个文件。
no_original: 找不到涂抹此遮罩时所用的照片，因此使用遮罩编辑器的副本。副本只有 8 位，也没有元数据。如需保留色深和元数据，请在本节点上选择照片，再重新涂抹遮罩。
unused_mask: 你涂抹了遮罩，但没有连接，因此它不起作用。请连接加载节点的“遮罩”输出。
editor_turned: 遮罩编辑器把 {file} 横放或倒置了。请改用“Step1X 加载照片”加载，并用“Step1X 保存照片”保存结果。
maybe_spoiled: “加载图像”给出的图像可能有误。
spoiled: “加载图像”没有正确读取 {file}：{faults}。请改用“Step1X 加载照片”加载，并用“Step1X 保存照片”保存结果。
copy_is_a_part: 只读出了 {copy[0]} x {copy[1]} 像素的图块或预览图，而照片为 {photo[0]} x {photo[1]}
copy_has_another_size: 读出的是 {copy[0]} x {copy[1]} 像素，而照片为 {photo[0]} x {photo[1]}
copy_is_turned: 图像被镜像或旋转
copy_ignores_profile: 色彩配置文件被忽略，因此颜色有偏差
both_faults: "{first}，而且{second}"
